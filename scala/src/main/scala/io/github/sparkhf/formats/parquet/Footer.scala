package io.github.sparkhf.formats.parquet

import java.io.ByteArrayInputStream
import java.io.IOException
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.charset.StandardCharsets.US_ASCII
import java.util.{List => JavaList}

import org.apache.parquet.format.ColumnChunk
import org.apache.parquet.format.Encoding
import org.apache.parquet.format.FileMetaData
import org.apache.parquet.format.PageType
import org.apache.parquet.format.SortingColumn

import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.Collections
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** A row group. `chunks` has one entry for each leaf of the schema. */
final class RowGroup(
    val firstRow: Long,
    val rows: Long,
    val chunks: Vector[ColumnChunk],
    val sorting: Option[JavaList[SortingColumn]]
) {

  /** The pages of a column, its dictionary first. */
  def range(column: Int): ByteRange = {
    val chunk = chunks(column).getMeta_data
    val start = Seq(chunk.getDictionary_page_offset, chunk.getData_page_offset).filter(_ > 0).reduceOption(_ min _)
    ByteRange(start.getOrElse(0L), start.getOrElse(0L) + chunk.getTotal_compressed_size)
  }

  /** How many data pages of a column have each encoding, or nothing if the file does not say. */
  def pageCounts(column: Int): Seq[(Encoding, Long)] =
    Option(chunks(column).getMeta_data.getEncoding_stats).toSeq.flatMap(Collections.fromJava(_)).collect {
      case pages if pages.getPage_type != PageType.DICTIONARY_PAGE => (pages.getEncoding, pages.getCount.toLong)
    }

  def storedBytes: Long = chunks.map(_.getMeta_data.getTotal_compressed_size).sum
}

/**
 * The metadata of a Parquet file.
 *
 * @param metadata
 *   shared by all tasks of the JVM, so never to be changed
 * @param tail
 *   the last bytes of the file, which came with it and often hold the page index or all of a small file
 */
final class Footer private (val metadata: FileMetaData, val length: Int, val tail: Array[Byte]) {
  val properties: Map[String, String] = Option(metadata.getKey_value_metadata).toList
    .flatMap(Collections.fromJava(_))
    .collect { case entry if entry.isSetValue => entry.getKey -> entry.getValue }
    .toMap

  val schema: FileSchema = FileSchema(Collections.fromJava(metadata.getSchema), properties)

  /** Those that have rows. */
  val rowGroups: Vector[RowGroup] = {
    val groups = Collections.fromJava(metadata.getRow_groups).filter(_.getNum_rows != 0)
    groups.zip(groups.scanLeft(0L)(_ + _.getNum_rows)).map { case (group, firstRow) =>
      val chunks = Collections.fromJava(group.getColumns)
      if (group.getNum_rows < 0 || chunks.size != schema.leaves.size || !chunks.forall(_.isSetMeta_data))
        throw new IOException("a row group does not fit the schema")
      new RowGroup(firstRow, group.getNum_rows, chunks, Option(group.getSorting_columns))
    }
  }

  def rows: Long = rowGroups.map(_.rows).sum

  def uncompressedBytes: Long = rowGroups.flatMap(_.chunks).map(_.getMeta_data.getTotal_uncompressed_size).sum

  /**
   * A row group belongs to the part that would hold its middle if the groups lay end to end. Where its chunks really
   * lie would not keep the parts in row order, since those of an added column come after the last group.
   */
  def groupsIn(part: FilePart): Vector[RowGroup] = {
    val bounds = rowGroups.scanLeft(Footer.Magic.length.toLong)(_ + _.storedBytes)
    def isInPart(index: Int): Boolean = {
      val middle = math.max(0L, math.min((bounds(index) + bounds(index + 1)) / 2, part.file.size - 1))
      part.start <= middle && middle < part.end
    }
    rowGroups.indices.filter(isInPart).map(rowGroups).toVector
  }

  /** Empty if the file does not say. */
  def createdBy: String = Option(metadata.getCreated_by).getOrElse("")

  /** Whether `min_value` and `max_value` follow the order of their type. */
  val hasTypeOrder: Boolean = metadata.isSetColumn_orders

  /** Whether its writer is known never to go back to a dictionary that it has given up. */
  val hasDictionaryPagesFirst: Boolean =
    Seq("parquet-cpp", "parquet-mr", "parquet-rs").exists(createdBy.startsWith)

  private lazy val dictionaries = ArrowHints.dictionaries(properties)

  /** @param isNested whether the column is a field of a struct */
  def trustIn(leaf: SchemaNode.Leaf, isNested: Boolean): Trust =
    Trust.of(createdBy, leaf.kind, isNested, dictionaries.forall(_(leaf.column)))
}

object Footer {
  val Magic: String = "PAR1"
  private val MaxFooterBytes = 256 << 20

  /** How many times its bytes a footer takes in memory. */
  private[parquet] val Inflation = 8L

  private val footers = new Cache[(String, String), Footer](
    Runtime.getRuntime.maxMemory / 32,
    footer => footer.tail.length + Inflation * footer.length + 2048
  )

  /** Takes one request if the footer lies within the last `tailBytes`, else two, and none if this JVM has it. */
  def read(source: FileSource, file: DataFile, tailBytes: Long, traffic: Traffic): Footer =
    footers.get((source.id, file.path)) {
      try fetch(source, file, tailBytes, traffic)
      catch {
        case damage: IOException =>
          source.forget(file)
          throw damage
      }
    }

  private def fetch(source: FileSource, file: DataFile, tailBytes: Long, traffic: Traffic): Footer = {
    if (file.size < 12) throw new IOException(s"it has only ${file.size} bytes")
    val guess = math.min(file.size, tailBytes).toInt
    val last = source.read(file, file.size - guess, guess, traffic)
    new String(last, guess - 4, 4, US_ASCII) match {
      case Magic =>
      case "PARE" => throw new IOException("it is encrypted")
      case _ =>
        throw new IOException("it does not end as a Parquet file does, so it is cut short or of another format")
    }
    val length = lengthIn(last)
    if (length <= 0 || length > file.size - 12) throw new IOException("its footer has an impossible length")
    if (length > MaxFooterBytes) throw new IOException(s"its footer is over the limit of ${MaxFooterBytes >> 20} MiB")
    val tail = withRestOfFooter(source, file, last, traffic)
    new Footer(metadataIn(tail), length, tail)
  }

  /** @param last the last bytes of the file, whose `lengthIn` the caller has checked */
  def withRestOfFooter(source: FileSource, file: DataFile, last: Array[Byte], traffic: Traffic): Array[Byte] = {
    val footerBytes = lengthIn(last) + 8
    if (footerBytes <= last.length) last
    else source.read(file, file.size - footerBytes, footerBytes - last.length, traffic) ++ last
  }

  /** @param tail the last bytes of a file, with all of its footer */
  def metadataIn(tail: Array[Byte]): FileMetaData = {
    val length = lengthIn(tail)
    Thrift.read(new FileMetaData, new ByteArrayInputStream(tail, tail.length - length - 8, length))
  }

  /** The length of the footer, without the 8 bytes that follow it. */
  def lengthIn(tail: Array[Byte]): Int =
    ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt(tail.length - 8)
}
