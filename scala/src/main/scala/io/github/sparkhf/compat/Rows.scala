package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.CatalystTypeConverters
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.BoundReference
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.expressions.JoinedRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.types.StructType

object Rows {

  /** A view of the left row's fields and then the right's. */
  def joined(left: InternalRow, right: InternalRow): InternalRow = new JoinedRow(left, right)

  /** Copies the fields at these positions into a row that it reuses. */
  def picking(schema: StructType, positions: Seq[Int]): InternalRow => InternalRow =
    UnsafeProjection.create(positions.map(at => BoundReference(at, schema(at).dataType, nullable = true): Expression))

  /** A value of a filter, as a row holds it. */
  def internalValue(value: Any): Any = CatalystTypeConverters.convertToCatalyst(value)
}
