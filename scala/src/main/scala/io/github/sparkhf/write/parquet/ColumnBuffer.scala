package io.github.sparkhf.write.parquet

import scala.annotation.nowarn
import scala.collection.mutable.ArrayBuffer

import org.apache.parquet.bytes.BytesInput
import org.apache.parquet.column.ColumnDescriptor
import org.apache.parquet.column.Encoding
import org.apache.parquet.column.ParquetProperties
import org.apache.parquet.column.page.DictionaryPage
import org.apache.parquet.column.statistics.BinaryStatistics
import org.apache.parquet.column.statistics.Statistics
import org.apache.parquet.column.values.ValuesWriter
import org.apache.parquet.column.values.factory.DefaultV1ValuesWriterFactory
import org.apache.parquet.hadoop.ParquetFileWriter
import org.apache.parquet.internal.column.columnindex.BinaryTruncator
import org.apache.parquet.io.api.Binary
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName
import org.apache.parquet.schema.Types
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Binaries.byteAt
import io.github.sparkhf.compat.Binaries.longAt
import io.github.sparkhf.options.ParquetOptions

/**
 * One leaf column's share of the current row group, as compressed pages. It stands in for Parquet's column writer,
 * which cannot be told where a page ends; the statistics, and the encodings of numbers, are Parquet's own.
 *
 * @param keep
 *   may move an ended page out of memory
 */
private[write] final class ColumnBuffer(
    column: ColumnDescriptor,
    options: ParquetOptions,
    dictionaryBytes: Int,
    compressor: PageCompressor,
    keep: BytesInput => BytesInput = identity
) {
  import ColumnBuffer._

  private val path = column.getPath.mkString(".")
  private val present = column.getMaxDefinitionLevel
  private val isRepeated = column.getMaxRepetitionLevel > 0
  private val keepsStatistics = options.statistics.includes(path)
  private val properties = ParquetProperties
    .builder()
    // The default factory is shared by the whole JVM, and takes on the settings of its latest user.
    .withValuesWriterFactory(new DefaultV1ValuesWriterFactory)
    .withDictionaryEncoding(options.dictionary.includes(path))
    .withDictionaryPageSize(dictionaryBytes)
    .build()

  private val boundaries = PageBoundaries.ofPages(options)
  private val pages = ArrayBuffer.empty[Page]
  private val repetitions = properties.newRepetitionLevelWriter(column)
  private val definitions = properties.newDefinitionLevelWriter(column)
  private var values = newValues()
  private var statistics: Statistics[_] = newStatistics()
  private var pageValues, pageNulls, pageRows = 0
  private var rowBytes, pageBytes, compressedBytes = 0L
  private var recent = 0L

  /** A hash of the last 16 values. */
  def hash: Long = recent

  /** The ended pages, and the open one before compression. */
  def bufferedBytes: Long = compressedBytes + pageBytes

  def addNull(repetition: Int, definition: Int): Unit = {
    pageNulls += 1
    add(repetition, definition, 1, definition.toLong)
  }

  def addBoolean(value: Boolean, repetition: Int): Unit = {
    values.writeBoolean(value)
    statistics.updateStats(value)
    add(repetition, present, 1, if (value) -1L else -2L)
  }

  def addInt(value: Int, repetition: Int): Unit = {
    values.writeInteger(value)
    statistics.updateStats(value)
    add(repetition, present, 4, value.toLong)
  }

  def addLong(value: Long, repetition: Int): Unit = {
    values.writeLong(value)
    statistics.updateStats(value)
    add(repetition, present, 8, value)
  }

  def addFloat(value: Float, repetition: Int): Unit = {
    val bits = java.lang.Float.floatToRawIntBits(value)
    values.writeInteger(bits)
    statistics.updateStats(value)
    add(repetition, present, 4, bits.toLong)
  }

  def addDouble(value: Double, repetition: Int): Unit = {
    val bits = java.lang.Double.doubleToRawLongBits(value)
    values.writeLong(bits)
    statistics.updateStats(value)
    add(repetition, present, 8, bits)
  }

  /** The value's memory may be reused afterwards. */
  def addBytes(value: UTF8String, repetition: Int): Unit = {
    val mayMoveBounds = values match {
      case strings: ByteStringWriter => strings.add(value)
      case fixedWidth =>
        fixedWidth.writeBytes(Binary.fromReusedByteArray(value.getBytes))
        true
    }
    if (mayMoveBounds) statistics.updateStats(boundOf(value))
    add(repetition, present, 4L + value.numBytes, sample(value))
  }

  /** Lists these in the chunk's dictionary, from which pandas takes the order of a column's categories. */
  def addCategories(categories: Seq[UTF8String]): Unit = values match {
    case strings: ByteStringWriter => strings.enlist(categories)
    case _ =>
  }

  /** Ends the page if this is the place, and gives the bytes that the row added. */
  def endRow(): Long = {
    val added = rowBytes
    rowBytes = 0
    pageRows += 1
    pageBytes += added
    if (boundaries.endsAfter(math.max(added, MinRowWeight), recent)) endPage()
    added
  }

  /** Writes the column chunk and starts the next. */
  def flushTo(file: ParquetFileWriter): Unit = {
    if (pageRows > 0) endPage()
    file.startColumn(column, pages.map(_.count.toLong).sum, compressor.codec)
    for (words <- Option(values.toDictPageAndClose())) {
      val bytes = compressor.compress(words.getBytes)
      file.writeDictionaryPage(
        new DictionaryPage(bytes, words.getUncompressedSize, words.getDictionarySize, words.getEncoding)
      )
    }
    pages.foreach(write(_, file))
    file.endColumn()
    pages.clear()
    compressedBytes = 0
    values = newValues()
  }

  private def add(repetition: Int, definition: Int, bytes: Long, content: Long): Unit = {
    if (isRepeated) repetitions.writeInteger(repetition)
    definitions.writeInteger(definition)
    pageValues += 1
    rowBytes += bytes
    recent = (recent << 4) + (content ^ content >>> 32) * 0x9e3779b97f4a7c15L
  }

  private def endPage(): Unit = {
    val plain = compressor.gather(BytesInput.concat(repetitions.getBytes, definitions.getBytes, values.getBytes))
    val encoding = values.getEncoding
    // Before compressing, so that a huge page is not in memory three times.
    Seq(repetitions, definitions, values).foreach(_.reset())
    val bytes = compressor.compress(plain)
    pages += new Page(keep(bytes), plain.size, pageValues, pageRows, pageStatistics(), encoding)
    compressedBytes += bytes.size
    statistics = newStatistics()
    pageValues = 0
    pageNulls = 0
    pageRows = 0
    pageBytes = 0
    boundaries.restart()
  }

  // Only the deprecated call leaves the page index out.
  @nowarn("cat=deprecation")
  private def write(page: Page, file: ParquetFileWriter): Unit = {
    import page._
    val (repeated, defined) = (repetitions.getEncoding, definitions.getEncoding)
    if (options.pageIndex) file.writeDataPage(count, plainSize, bytes, bounds, rows.toLong, repeated, defined, encoding)
    else file.writeDataPage(count, plainSize, bytes, bounds, repeated, defined, encoding)
  }

  private def newValues(): ValuesWriter = {
    def storing(name: PrimitiveTypeName) =
      properties.newValuesWriter(new ColumnDescriptor(column.getPath, Types.optional(name).named("bits"), 0, 0))
    column.getPrimitiveType.getPrimitiveTypeName match {
      case PrimitiveTypeName.BINARY => new ByteStringWriter(options.dictionary.includes(path), dictionaryBytes)
      // The pages of integers look the same, and Parquet's writers of floats would make every NaN the same one.
      case PrimitiveTypeName.FLOAT => storing(PrimitiveTypeName.INT32)
      case PrimitiveTypeName.DOUBLE => storing(PrimitiveTypeName.INT64)
      case _ => properties.newValuesWriter(column)
    }
  }

  private def newStatistics(): Statistics[_] = Statistics.createStats(column.getPrimitiveType)

  /** Long bounds are cut at once, since the file's writer holds on to them until the footer. */
  private def pageStatistics(): Statistics[_] =
    if (!keepsStatistics) Statistics.getBuilderForReading(column.getPrimitiveType).build()
    else {
      val bounds: Statistics[_] = statistics match {
        case whole: BinaryStatistics if whole.hasNonNullValue =>
          val truncator = BinaryTruncator.getTruncator(column.getPrimitiveType)
          val cut: Statistics[_] = newStatistics()
          cut.updateStats(copy(truncator.truncateMin(whole.genericGetMin, MaxBoundBytes)))
          cut.updateStats(copy(truncator.truncateMax(whole.genericGetMax, MaxBoundBytes)))
          cut
        case other => other
      }
      bounds.incrementNumNulls(pageNulls.toLong)
      bounds
    }
}

private object ColumnBuffer {
  private val MaxBoundBytes = 256

  /** A value or page past this size is copied as little as can be. */
  val HugeBytes: Int = 16 << 20

  /** Narrow rows count as this many bytes, which keeps pages short enough in rows to be worth skipping. */
  val MinRowWeight = 32L

  private final class Page(
      val bytes: BytesInput,
      val plainSize: Int,
      val count: Int,
      val rows: Int,
      val bounds: Statistics[_],
      val encoding: Encoding
  )

  private def copy(value: Binary): Binary = Binary.fromConstantByteArray(value.getBytes)

  /** The statistics copy each value that becomes a bound, so a huge one is not shown to them whole. */
  private def boundOf(value: UTF8String): Binary = {
    val bytes = value.getByteBuffer
    val start = bytes.arrayOffset + bytes.position()
    if (bytes.remaining <= HugeBytes) Binary.fromReusedByteArray(bytes.array, start, bytes.remaining)
    else standIn(bytes.array, start, bytes.remaining)
  }

  /** The start of a long value, which gives the same cut bounds as the whole. */
  private def standIn(bytes: Array[Byte], start: Int, length: Int): Binary = {
    // The cut falls between characters. A start of 0xff cannot be rounded up to a maximum, so then the whole must do.
    val end = (start + 2 * MaxBoundBytes until start + 3 * MaxBoundBytes).find(at => (bytes(at) & 0xc0) != 0x80)
    val canRoundUp = (start until start + MaxBoundBytes).exists(bytes(_) != -1)
    val cutLength = end.getOrElse(start + 3 * MaxBoundBytes) - start
    Binary.fromReusedByteArray(bytes, start, if (canRoundUp) cutLength else length)
  }

  /** Enough of a value to tell most apart, at a cost that does not grow with its length. */
  private def sample(value: UTF8String): Long = {
    val length = value.numBytes
    def word(at: Int) = java.lang.Long.reverseBytes(longAt(value, at))
    if (length >= 8) ((word(0) * 31 + word((length - 8) / 2)) * 31 + word(length - 8)) * 31 + length
    else {
      var hash = 1
      var at = length - 1
      while (at >= 0) {
        hash = hash * 31 + byteAt(value, at)
        at -= 1
      }
      hash.toLong
    }
  }
}
