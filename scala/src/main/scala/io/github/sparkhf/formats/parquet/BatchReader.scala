package io.github.sparkhf.formats.parquet

import java.util.Arrays

import org.apache.spark.sql.types.LongType
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.formats.api.ScanRequest
import io.github.sparkhf.formats.columns.Column
import io.github.sparkhf.prefetch.RangeStream

/**
 * Reads row groups of one file into one batch, again and again.
 *
 * @param storedBytes
 *   of these columns in the largest of the row groups
 */
private final class BatchReader(assemblers: Seq[Assembler], request: ScanRequest, storedBytes: Long) {
  import BatchReader._

  private val readers = Assembler.readersOf(assemblers)
  private val rowIndex = if (request.rowIndex) Some(Column(LongType)) else None
  private val batch = new ColumnarBatch((assemblers.map(_.column) ++ rowIndex).toArray[ColumnVector])

  /** Where the current batch starts in its row group. */
  var firstRow: Long = 0L

  locally {
    val budget = new MemoryBudget(storedBytes)
    readers.foreach(_.start(budget))
  }

  /** @param streams one for each chunk of the plan. They are closed after the last batch */
  def read(plan: GroupPlan, streams: Seq[RangeStream]): Iterator[ColumnarBatch] = {
    for (((reader, chunk), stream) <- readers.zip(plan.chunks).zip(streams))
      reader.open(plan.group.chunks(reader.leaf.column).getMeta_data, stream, chunk.pageRows)
    val size = batchRows(plan.group)
    val filled = for {
      (start, end) <- plan.rows.ranges.iterator
      from <- Iterator.iterate(start)(_ + size).takeWhile(_ < end)
    } yield {
      val rows = math.min(size.toLong, end - from).toInt
      readers.foreach(_.read(from, rows))
      assemblers.foreach(_.assemble(rows))
      for (column <- rowIndex) {
        if (column.values.numbers.length < rows) column.values.numbers = new Array[Long](rows)
        Arrays.setAll(column.values.numbers, (row: Int) => plan.group.firstRow + from + row)
      }
      firstRow = from
      batch.setNumRows(rows)
      batch
    }
    filled ++ { streams.foreach(_.close()); Iterator.empty }
  }

  /** Sized by bytes, so that a batch of images takes no more memory than one of numbers. */
  private def batchRows(group: RowGroup): Int = {
    val chunks = readers.map(reader => group.chunks(reader.leaf.column).getMeta_data)
    val bytes = chunks.map(chunk => chunk.getTotal_uncompressed_size + 8.0 * chunk.getNum_values).sum
    val most = request.limit.fold(MaxBatchRows)(math.min(_, MaxBatchRows))
    math.max(1, math.min(most.toDouble, BatchBytes * group.rows / math.max(bytes, 1.0)).toInt)
  }
}

private object BatchReader {
  private val MaxBatchRows = 4096
  private val BatchBytes = 4.0 * (1 << 20)
}
