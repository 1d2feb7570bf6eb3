package io.github.sparkhf.write.rewrite

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.StructType

/**
 * Makes rows of some new columns from the old rows and their edits.
 *
 * @param old
 *   the columns of the old rows
 */
private final class EditedRows(plan: ColumnPlan, old: StructType, columns: StructType, edits: EditList) {
  private val oldValues = new OldValues(plan)
  private val fields = columns.fields
  private val kept = fields.map(field => oldValues.field(old, Seq(field.name), field.dataType))
  private val newValues = fields.map(field => edits.valuesOf(field.name))
  private val result = new GenericInternalRow(fields.length)

  /** What becomes of the old row at this index, which is not deleted. It is valid until the next call. */
  def apply(index: Int, row: InternalRow): InternalRow = {
    val isUpdated = edits.updated.get(index)
    var column = 0
    while (column < fields.length) {
      val value = newValues(column) match {
        case Some(values) if isUpdated => values.at(index).get(0, fields(column).dataType)
        case _ => kept(column)(row)
      }
      result.update(column, value)
      column += 1
    }
    result
  }
}
