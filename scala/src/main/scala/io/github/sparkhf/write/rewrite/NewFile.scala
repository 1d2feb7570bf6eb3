package io.github.sparkhf.write.rewrite

import java.io.OutputStream
import java.nio.charset.StandardCharsets.US_ASCII
import java.util.{List => JavaList}

import scala.collection.mutable.ArrayBuffer

import org.apache.parquet.bytes.BytesUtils
import org.apache.parquet.format.ColumnChunk
import org.apache.parquet.format.FileMetaData
import org.apache.parquet.format.RowGroup
import org.apache.parquet.format.SortingColumn
import org.apache.parquet.format.Type

import io.github.sparkhf.common.Collections
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.SchemaTree
import io.github.sparkhf.formats.parquet.Thrift
import io.github.sparkhf.hub.upload.Upload
import io.github.sparkhf.hub.xet.OldContent
import io.github.sparkhf.write.parquet.ChunkNotes
import io.github.sparkhf.write.task.Encoded
import io.github.sparkhf.write.task.WrittenFile

/** A column chunk that lies at `start` in the new file. */
private final class PlacedChunk(val start: Long, var notes: ChunkNotes) {
  var bloomFilterStart: Option[Long] = None
}

/** A row group of the new file, with a place for the chunk of each leaf column. */
private final class NewGroup(val rows: Long, leaves: Int, val sorting: Option[JavaList[SortingColumn]] = None) {
  val chunks = new Array[PlacedChunk](leaves)
}

/** A Parquet file on its way to the Hub. Chunks are written to it in any order, and it adds the indexes and footer. */
private final class NewFile(val upload: Upload) extends OutputStream {
  private val magic = Footer.Magic.getBytes(US_ASCII)
  private val groups = ArrayBuffer.empty[NewGroup]
  private var written = 0L

  write(magic)

  def position: Long = written

  override def write(byte: Int): Unit = write(Array(byte.toByte), 0, 1)

  override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
    upload.write(bytes, offset, length)
    written += length
  }

  def copy(from: OldContent, count: Long): Unit = {
    from.copy(count)
    written += count
  }

  /** In the order of the rows. */
  def add(group: NewGroup): NewGroup = {
    groups += group
    group
  }

  /** @param pages writes the pages of one chunk to this file */
  def place(pages: => ChunkNotes): PlacedChunk = {
    val start = written
    new PlacedChunk(start, pages)
  }

  /** @param footer has all but the row groups */
  def finish(footer: FileMetaData, misfits: Set[String]): WrittenFile = {
    val paths = SchemaTree.parse(Collections.fromJava(footer.getSchema)).children.flatMap(_.paths)
    val placed = groups.toVector.flatMap(_.chunks)
    val chunks = groups.toVector.map(_.chunks.toVector.zip(paths).map { case (chunk, path) => describe(chunk, path) })
    writeIndexes(placed.zip(chunks.flatten))

    footer.setNum_rows(groups.map(_.rows).sum)
    footer.setRow_groups(Collections.toJava(groups.indices.map(index => describe(index, chunks(index)))))
    val bytes = Thrift.bytes(footer)
    write(bytes)
    write(BytesUtils.intToBytes(bytes.length))
    write(magic)
    WrittenFile(upload.finish(), footer.getNum_rows, Encoded(placed.map(memoryBytes).sum, misfits), "")
  }

  private def describe(chunk: PlacedChunk, path: Seq[SchemaTree]): ColumnChunk = {
    val shift = chunk.start - chunk.notes.origin
    val metadata = chunk.notes.metadata.deepCopy()
    metadata.setPath_in_schema(Collections.toJava(path.map(_.name)))
    metadata.setData_page_offset(metadata.getData_page_offset + shift)
    // Some writers say 0 where there is no dictionary.
    if (metadata.getDictionary_page_offset <= 0) metadata.unsetDictionary_page_offset()
    else metadata.setDictionary_page_offset(metadata.getDictionary_page_offset + shift)
    metadata.unsetIndex_page_offset()
    chunk.bloomFilterStart match {
      case Some(start) => metadata.setBloom_filter_offset(start)
      case None =>
        metadata.unsetBloom_filter_offset()
        // By number, since the Parquet library of Spark 3 does not know `bloom_filter_length`.
        Option(metadata.fieldForId(15)).foreach(metadata.setFieldValue(_, null))
    }
    new ColumnChunk(0L).setMeta_data(metadata)
  }

  private def writeIndexes(chunks: Seq[(PlacedChunk, ColumnChunk)]): Unit = {
    for ((placed, chunk) <- chunks; index <- placed.notes.columnIndex if placed.notes.offsetIndex.nonEmpty) {
      chunk.setColumn_index_offset(written).setColumn_index_length(index.length)
      write(index)
    }
    for ((placed, chunk) <- chunks; index <- placed.notes.offsetIndex) {
      val moved = index.deepCopy()
      moved.getPage_locations.forEach(page => page.setOffset(page.getOffset + placed.start - placed.notes.origin))
      val bytes = Thrift.bytes(moved)
      chunk.setOffset_index_offset(written).setOffset_index_length(bytes.length)
      write(bytes)
    }
  }

  private def describe(index: Int, chunks: Seq[ColumnChunk]): RowGroup = {
    val (group, parts) = (groups(index), chunks.map(_.getMeta_data))
    val described = new RowGroup(Collections.toJava(chunks), parts.map(_.getTotal_uncompressed_size).sum, group.rows)
    described.setFile_offset(group.chunks.head.start)
    described.setTotal_compressed_size(parts.map(_.getTotal_compressed_size).sum)
    group.sorting.foreach(described.setSorting_columns)
    if (index <= Short.MaxValue) described.setOrdinal(index.toShort)
    described
  }

  /** A guess for byte strings, whose true size a dictionary hides. */
  private def memoryBytes(chunk: PlacedChunk): Long = {
    val metadata = chunk.notes.metadata
    metadata.getType match {
      case Type.BOOLEAN => metadata.getNum_values / 8
      case Type.INT32 | Type.FLOAT => 4 * metadata.getNum_values
      case Type.INT64 | Type.INT96 | Type.DOUBLE => 8 * metadata.getNum_values
      case _ => math.max(metadata.getTotal_uncompressed_size, 8 * metadata.getNum_values)
    }
  }
}
