package io.github.sparkhf.formats.api

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile

/**
 * What a query needs from each part.
 *
 * @param columns
 *   the fields of each row, in order; none for a count
 * @param condition
 *   on those columns. Rows that fail it may be left out, or not
 * @param limit
 *   no part need give more rows
 * @param rowIndex
 *   whether each row ends with one more field, a long: its index within the file
 * @param test
 *   what else the query asks of rows. It finds its columns by name and type, and passes over terms on others
 */
final case class ScanRequest(
    columns: StructType,
    condition: Condition,
    limit: Option[Int],
    rowIndex: Boolean,
    test: Option[RowTest] = None
) {
  def fieldCount: Int = columns.size + (if (rowIndex) 1 else 0)

  def keepsAll: Boolean = condition == Condition.Always && test.isEmpty
}

/** A file, or its bytes from `start` up to `end`. Parts of one file adjoin, and each row belongs to exactly one. */
final case class FilePart(file: DataFile, split: String, start: Long, end: Long) {
  def isWhole: Boolean = start == 0 && end == file.size
}

/**
 * Turns parts into rows. Travels to executors. A failure other than a `HuggingFaceException` is reported as damage to
 * the part's file.
 */
trait Decoder extends Serializable {

  /**
   * Plans the part's reads. Runs on a background thread, for several parts at once and well before their turn, so it
   * must hold little memory, and leave decoding to the result.
   */
  def prepare(part: FilePart, input: PartInput): PreparedPart

  /** False if the part need not be prepared, since none of its rows passes. Runs on the task's thread. */
  def mayHaveRows(part: FilePart): Boolean = true

  /** How many parts may be prepared ahead. */
  def lookahead: Int = 64
}

trait PreparedPart {

  /** Called once, on the task's thread. A row is valid until the iterator is used again, `hasNext` included. */
  def rows(): Iterator[InternalRow]
}

trait BatchedPart extends PreparedPart {

  /** As `rows`, in batches. */
  def batches(): Iterator[ColumnarBatch]

  override def rows(): Iterator[InternalRow] =
    batches().flatMap(batch => Iterator.range(0, batch.numRows).map(batch.getRow))
}
