package io.github.sparkhf.formats.arrow

import java.io.ByteArrayInputStream
import java.io.IOException
import java.io.InputStream
import java.io.SequenceInputStream
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.US_ASCII

import org.apache.arrow.flatbuf
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.prefetch._
import io.github.sparkhf.store.DataFile

/** Arrow streams, as `save_to_disk` writes them, and Arrow files with a footer. */
object ArrowFormat extends Format {
  override val options: Seq[String] = Seq(StoredSchemas.MergeOption)

  override def open(context: FormatContext): FormatReader = new ArrowReader(context)

  /** Some columns of a stream in memory, whose features gave the schema. A row is valid until the next is taken. */
  def rows(stream: Array[Byte], schema: StructType, columns: StructType): Iterator[InternalRow] = {
    val in = new ByteArrayInputStream(stream)
    val contents = new Contents(BatchReader.readSchema(in), hasFooter = false, Seq(in))
    val decoder = new ArrowDecoder(columns, TargetSchema(schema, isDeclared = true, isUsers = false), false, false)
    val part: BatchedPart = () => decoder.decode(contents, "the dataset")
    part.rows()
  }
}

private final class ArrowReader(context: FormatContext) extends FormatReader {
  import ArrowReader.Sample

  private val schemas = new StoredSchemas(context, file => Some(sampleOf(file).schema.sparkType))
  private val firstFile = context.splits.head.files.head
  private val sample = sampleOf(firstFile)
  private val target = schemas.target(sample.schema.sparkType, sample.schema.embedded)

  override val schema: StructType = target.schema

  override def isSplittable(file: DataFile): Boolean = sample.hasFooter

  override def isColumnar: Boolean = true

  override def prunesStructs: Boolean = true

  override def decoder(request: ScanRequest): Decoder = {
    val wanted = new Fillers(sample.schema, request.columns, target, firstFile.path).wanted
    val (needed, skipped) = sample.firstBatchBytes.toSeq.partition(entry => wanted(entry._1))
    val isSparse = skipped.map(_._2).sum >= math.max(SparseStream.WorthSkippingBytes, 4 * needed.map(_._2).sum)
    new ArrowDecoder(request.columns, target, sample.hasFooter, isSparse)
  }

  private def sampleOf(file: DataFile): Sample = DecodeErrors.reported(file.path, context.snapshot.name, "arrow") {
    PartInput.using(context.snapshot.source) { input =>
      val whole = ByteRange(0, file.size)
      val contents = Contents.read(FilePart(file, "", 0, file.size), input, new SparseStream(input, file, whole)) {
        _.map(new SparseStream(input, file, _))
      }
      val first = contents.batches(_ => false).take(1).toList
      Sample(contents.schema, contents.hasFooter, first.flatMap(_.arrays).map(a => a._1 -> a._2.storedBytes).toMap)
    }
  }
}

private object ArrowReader {
  private final case class Sample(schema: ArrowSchema, hasFooter: Boolean, firstBatchBytes: Map[ArrowField, Long])
}

/** A part's schema, and the streams that hold its messages. */
private final class Contents(val schema: ArrowSchema, val hasFooter: Boolean, streams: Seq[InputStream]) {
  def batches(wanted: ArrowField => Boolean): Iterator[ArrowBatch] = {
    val reader = new BatchReader(schema, wanted)
    // The format lets a stream just stop. `datasets` always ends its own with a mark, so one of those without it was cut.
    val needsEndMark = !hasFooter && schema.embedded.nonEmpty
    streams.iterator.flatMap(reader.batches(_, needsEndMark))
  }
}

private object Contents {
  type Open = Seq[ByteRange] => Seq[InputStream]

  private val Magic = "ARROW1".getBytes(US_ASCII)
  private val TrailerBytes = 10
  private val TailBytes = 64L << 10

  /** From the start of the file, which tells whether it has a footer. */
  def read(part: FilePart, input: PartInput, whole: InputStream)(open: Open): Contents = {
    val head = Streams.bytes(whole, Magic.length.toLong)
    if (head.sameElements(Magic)) {
      whole.close()
      fromFooter(part, input)(open).getOrElse(throw new IOException("its footer is missing"))
    } else {
      val schema = BatchReader.readSchema(new SequenceInputStream(new ByteArrayInputStream(head), whole))
      new Contents(schema, hasFooter = false, Seq(whole))
    }
  }

  /** Nothing if the file has no footer. A batch belongs to the part in which it starts. */
  def fromFooter(part: FilePart, input: PartInput)(open: Open): Option[Contents] = {
    def last(bytes: Long) = input.fetch(part.file, ByteRange(part.file.size - bytes, part.file.size))
    val tail = last(math.min(TailBytes, part.file.size))
    if (!tail.endsWith(Magic)) None
    else {
      val length = Slice(tail, tail.length - TrailerBytes, 4).littleEndian.getInt + TrailerBytes
      val bytes = if (length <= tail.length) tail.takeRight(length) else last(length.toLong)
      val footer = flatbuf.Footer.getRootAsFooter(ByteBuffer.wrap(bytes))
      def ranges(count: Int, block: Int => flatbuf.Block): Vector[ByteRange] =
        Iterator
          .range(0, count)
          .map(block)
          .map(b => ByteRange(b.offset, b.offset + b.metaDataLength + b.bodyLength))
          .toVector
      val batches = ranges(footer.recordBatchesLength, footer.recordBatches(_: Int))
      if (batches.exists(batch => batch.start < 0 || batch.end > part.file.size || batch.length <= 0))
        throw new IOException("its footer points outside the file")
      val own = batches.filter(batch => part.start <= batch.start && batch.start < part.end)
      val dictionaries = ranges(footer.dictionariesLength, footer.dictionaries(_: Int))
      Some(new Contents(new ArrowSchema(footer.schema), hasFooter = true, open(dictionaries ++ own)))
    }
  }
}

/** @param isSparse whether so much is unwanted that it pays to fetch batch by batch */
private final class ArrowDecoder(columns: StructType, target: TargetSchema, expectsFooter: Boolean, isSparse: Boolean)
    extends Decoder {
  import ArrowDecoder._

  override def prepare(part: FilePart, input: PartInput): PreparedPart = {
    val open: Contents.Open = ranges =>
      if (isSparse) ranges.map(new SparseStream(input, part.file, _))
      else input.plan(part.file, ranges.map(range => Seq(Seq(range)))).flatten
    val indexed = if (expectsFooter) Contents.fromFooter(part, input)(open) else None
    val whole = if (indexed.isEmpty && part.start == 0) open(Seq(ByteRange(0, part.file.size))).headOption else None
    val prepared: BatchedPart = () =>
      indexed.orElse(whole.map(Contents.read(part, input, _)(open))).iterator.flatMap(decode(_, part.file.path))
    prepared
  }

  def decode(contents: Contents, fileName: String): Iterator[ColumnarBatch] = {
    val fillers = new Fillers(contents.schema, columns, target, fileName)
    val result = new ColumnarBatch(fillers.all.map(_.column).toArray[ColumnVector])
    contents.batches(fillers.wanted).flatMap { batch =>
      val rows = Math.toIntExact(batch.rows)
      val bytes = batch.arrays.values.flatMap(_.buffers).map(_.limit().toDouble).sum
      val step = math.max(1.0, math.min(MaxBatchRows, BatchBytes * rows / math.max(bytes, 1.0))).toInt
      Iterator.range(0, rows, step).map { first =>
        val places = Array.range(first, first + math.min(step, rows - first))
        fillers.all.foreach(_.fill(batch, places))
        result.setNumRows(places.length)
        result
      }
    }
  }
}

private object ArrowDecoder {
  private val MaxBatchRows = 4096.0
  private val BatchBytes = 1024.0 * 1024
}
