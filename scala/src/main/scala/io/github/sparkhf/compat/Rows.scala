package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.CatalystTypeConverters
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.JoinedRow

object Rows {

  /** A view of the left row's fields and then the right's. */
  def joined(left: InternalRow, right: InternalRow): InternalRow = new JoinedRow(left, right)

  /** A value of a filter, as a row holds it. */
  def internalValue(value: Any): Any = CatalystTypeConverters.convertToCatalyst(value)
}
