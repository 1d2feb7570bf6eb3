package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.JoinedRow

object Rows {

  /** A view of the left row's fields and then the right's. */
  def joined(left: InternalRow, right: InternalRow): InternalRow = new JoinedRow(left, right)
}
