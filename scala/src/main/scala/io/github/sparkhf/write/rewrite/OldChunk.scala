package io.github.sparkhf.write.rewrite

import java.io.InputStream

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.formats.parquet.LeafReader
import io.github.sparkhf.formats.parquet.RowGroup
import io.github.sparkhf.formats.parquet.SchemaNode
import io.github.sparkhf.types.Values

/** Goes once through the rows of a stored column chunk. The levels and values of the current row are in `reader`. */
private final class OldChunk(leaf: SchemaNode.Leaf, group: RowGroup, pages: InputStream) {
  import OldChunk._

  private val metadata = group.chunks(leaf.column).getMeta_data
  private val present = leaf.levels.present
  private val isRepeated = leaf.levels.repetition > 0

  val reader: LeafReader = LeafReader.of(leaf, metadata, pages)

  /** The current row's index in the file. */
  var row: Int = 0

  /** Where the current row lies among the reader's entries, and among its values. */
  var firstEntry, endEntry, firstValue, endValue: Int = 0

  def definition(entry: Int): Int = if (present == 0) 0 else reader.definitions(entry).toInt

  def repetition(entry: Int): Int = if (isRepeated) reader.repetitions(entry).toInt else 0

  /** The entries of the dictionary of a chunk of byte strings. Ask before any row is read. */
  def dictionary: Seq[UTF8String] =
    reader.dictionary().toSeq.flatMap(entries => (0 until entries.size).map(bytesOf(entries, _)))

  /** Makes a row current that has not been passed. */
  def moveTo(index: Int): Unit = {
    read(index - group.firstRow, 1)
    nextRow()
  }

  def foreachRow(visit: => Unit): Unit = {
    val bytes = metadata.getTotal_uncompressed_size + 8.0 * metadata.getNum_values
    val batchRows = math.max(1L, math.min(MaxBatchRows, (BatchBytes * group.rows / bytes).toLong))
    for (first <- 0L until group.rows by batchRows) {
      read(first, math.min(batchRows, group.rows - first).toInt)
      while (endEntry < reader.entries) {
        nextRow()
        visit
      }
    }
  }

  def foreachBytesInRow(visit: UTF8String => Unit): Unit =
    for (value <- firstValue until endValue) visit(bytesOf(reader.values, value))

  private def read(first: Long, rows: Int): Unit = {
    reader.read(first, rows)
    row = Math.toIntExact(group.firstRow + first) - 1
    endEntry = 0
    endValue = 0
  }

  private def nextRow(): Unit = {
    row += 1
    firstEntry = endEntry
    firstValue = endValue
    while (endEntry == firstEntry || endEntry < reader.entries && repetition(endEntry) != 0) {
      if (definition(endEntry) == present) endValue += 1
      endEntry += 1
    }
  }
}

private object OldChunk {
  private val MaxBatchRows = 4096L
  private val BatchBytes = 4.0 * (1 << 20)

  /** Without a copy. */
  def bytesOf(values: Values, index: Int): UTF8String =
    UTF8String.fromBytes(values.buffers(index), values.offsets(index), values.lengths(index))
}
