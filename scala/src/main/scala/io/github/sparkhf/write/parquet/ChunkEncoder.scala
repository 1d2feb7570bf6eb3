package io.github.sparkhf.write.parquet

import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.io.OutputStream
import java.util.Arrays

import org.apache.parquet.bytes.BytesInput
import org.apache.parquet.column.ColumnDescriptor
import org.apache.parquet.format.ColumnMetaData
import org.apache.parquet.format.OffsetIndex
import org.apache.parquet.format.Util
import org.apache.parquet.hadoop.ParquetFileWriter
import org.apache.parquet.schema.MessageType
import org.apache.parquet.schema.PrimitiveType

import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.options.ColumnChoice
import io.github.sparkhf.options.ParquetOptions

/**
 * What a file must record about a column chunk.
 *
 * @param origin
 *   where the chunk starts according to the positions in `metadata` and `offsetIndex`
 */
private[write] final case class ChunkNotes(
    metadata: ColumnMetaData,
    origin: Long,
    columnIndex: Option[Array[Byte]] = None,
    offsetIndex: Option[OffsetIndex] = None
) {
  def withoutStatistics: ChunkNotes = {
    val bare = metadata.deepCopy()
    bare.unsetStatistics()
    copy(metadata = bare, columnIndex = None)
  }
}

/**
 * Encodes the chunks of one leaf column, for a file that is put together from pieces. Parquet's library describes a
 * chunk only in a footer, so each is written as a file of its own, from which the pages and the footer are taken apart.
 *
 * @param keep
 *   may move an ended page out of memory. It is read back once
 */
private[write] final class ChunkEncoder(
    kind: PrimitiveType,
    maxRepetition: Int,
    maxDefinition: Int,
    options: ParquetOptions,
    keep: BytesInput => BytesInput
) {
  import ChunkEncoder._

  val buffer: ColumnBuffer = {
    val column = new ColumnDescriptor(Array(kind.getName), kind, maxRepetition, maxDefinition)
    val settings = options.copy(statistics = ColumnChoice(all = true))
    new ColumnBuffer(column, settings, options.dictionaryBytes, new PageCompressor(options), keep)
  }

  /** Writes the pages of the rows that the buffer holds, and starts the next chunk. */
  def flushTo(out: OutputStream, rows: Long): ChunkNotes = {
    val parts = new FileParts(out)
    val output = new ParquetOutput(parts)
    val schema = new MessageType("chunk", kind)
    val file =
      new ParquetFileWriter(output, schema, ParquetFileWriter.Mode.CREATE, 0, 0, IndexBoundBytes, Int.MaxValue, false)
    file.start()
    file.startBlock(rows)
    buffer.flushTo(file)
    file.endBlock()
    parts.pagesEnd = output.position
    output.withNullColumns(Nil)(file.end(new java.util.HashMap[String, String]))

    val tail = parts.tail.toByteArray
    def inTail(offset: Long, length: Int) = {
      val start = (offset - parts.pagesEnd).toInt
      Arrays.copyOfRange(tail, start, start + length)
    }
    val chunk = Footer.metadataIn(tail).getRow_groups.get(0).getColumns.get(0)
    def columnIndex = inTail(chunk.getColumn_index_offset, chunk.getColumn_index_length)
    def offsetIndex = new ByteArrayInputStream(inTail(chunk.getOffset_index_offset, chunk.getOffset_index_length))
    ChunkNotes(
      chunk.getMeta_data,
      PagesStart,
      if (chunk.isSetColumn_index_offset) Some(columnIndex) else None,
      if (chunk.isSetOffset_index_offset) Some(Util.readOffsetIndex(offsetIndex)) else None
    )
  }
}

private object ChunkEncoder {
  private val IndexBoundBytes = 64
  private val PagesStart = Footer.Magic.length.toLong

  /** Passes on the pages of a file, and keeps what follows them. */
  private final class FileParts(pages: OutputStream) extends OutputStream {
    val tail = new ByteArrayOutputStream
    var pagesEnd: Long = Long.MaxValue
    private var position = 0L

    override def write(byte: Int): Unit = write(Array(byte.toByte), 0, 1)

    override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
      def before(limit: Long) = math.max(0L, math.min(limit - position, length.toLong)).toInt
      val (start, end) = (before(PagesStart), before(pagesEnd))
      pages.write(bytes, offset + start, end - start)
      tail.write(bytes, offset + end, length - end)
      position += length
    }
  }
}
