package io.github.sparkhf.filter

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Condition.ColumnPath

/** Tests rows of the schema. A test on a column that the schema lacks passes. */
final class RowFilter(condition: Condition, schema: StructType) extends (InternalRow => Boolean) {
  private val passes: InternalRow => Boolean = condition.fold[InternalRow => Boolean](
    _ => true,
    test => { val bounds = boundsAt(schema, test.column); row => test.admits(bounds(row)) }
  )((a, b) => row => a(row) && b(row), (a, b) => row => a(row) || b(row))

  override def apply(row: InternalRow): Boolean = passes(row)

  private def boundsAt(struct: StructType, path: ColumnPath): InternalRow => Bounds = {
    val index = struct.fieldNames.indexOf(path.head)
    if (index < 0) _ => Bounds.Unknown
    else {
      val ofValue: InternalRow => Bounds = (struct(index).dataType, path.tail) match {
        case (inner: StructType, rest) if rest.nonEmpty =>
          val below = boundsAt(inner, rest)
          row => below(row.getStruct(index, inner.size))
        case (leaf, _) =>
          val opaque = Bounds.Unknown.copy(hasNull = false, hasNaN = false)
          FilterValues.getter(leaf).fold((_: InternalRow) => opaque)(get => row => Bounds.exactly(get(row, index)))
      }
      row => if (row.isNullAt(index)) Bounds.OnlyNull else ofValue(row)
    }
  }
}
