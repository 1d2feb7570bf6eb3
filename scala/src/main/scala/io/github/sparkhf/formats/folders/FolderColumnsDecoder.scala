package io.github.sparkhf.formats.folders

import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.LongType
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.formats.api._
import io.github.sparkhf.prefetch.PartInput

/** Puts the folders' values among the other columns of `request`, which another decoder gives. */
private final class FolderColumnsDecoder(stored: Decoder, request: ScanRequest, values: FolderValues) extends Decoder {
  private val fields = (if (request.rowIndex) request.columns.add("", LongType) else request.columns).fields

  /** For each field, its place among the folders' columns or -1, and else its place among the stored ones. */
  private val folderAt = fields.map(field => values.columns.fieldNames.indexOf(field.name))
  private val storedAt = folderAt.scanLeft(0)((count, at) => if (at < 0) count + 1 else count)

  override def lookahead: Int = stored.lookahead

  override def mayHaveRows(part: FilePart): Boolean = stored.mayHaveRows(part)

  override def prepare(part: FilePart, input: PartInput): PreparedPart = stored.prepare(part, input) match {
    case batched: BatchedPart => inBatches(part, batched)
    case other => inRows(part, other)
  }

  private def inBatches(part: FilePart, batched: BatchedPart): BatchedPart = new BatchedPart {
    private var capacity = -1
    private var constants: Array[ColumnVector] = _

    override def batches(): Iterator[ColumnarBatch] = batched.batches().map { batch =>
      if (batch.numRows > capacity) {
        capacity = batch.numRows
        constants = values.repeated(part.file, capacity)
      }
      val columns = Array.tabulate[ColumnVector](fields.length) { index =>
        if (folderAt(index) >= 0) constants(folderAt(index)) else batch.column(storedAt(index))
      }
      new ColumnarBatch(columns, batch.numRows)
    }
  }

  private def inRows(part: FilePart, prepared: PreparedPart): PreparedPart = () => {
    val constants = new ColumnarBatch(values.repeated(part.file, 1), 1).getRow(0)
    val result = new GenericInternalRow(fields.length)
    for (index <- fields.indices if folderAt(index) >= 0 && !constants.isNullAt(folderAt(index)))
      result.update(index, constants.get(folderAt(index), fields(index).dataType))
    val others = fields.indices.filter(folderAt(_) < 0).toArray
    prepared.rows().map { row =>
      for (at <- others.indices)
        result.update(others(at), if (row.isNullAt(at)) null else row.get(at, fields(others(at)).dataType))
      result
    }
  }
}
