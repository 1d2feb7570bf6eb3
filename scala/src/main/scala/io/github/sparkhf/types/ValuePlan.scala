package io.github.sparkhf.types

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData

/** How Spark's values of one column or field become those of a feature. Writes and exports follow the same plan. */
sealed trait ValuePlan

object ValuePlan {

  /** `read` gives values of `source`, and `cast` makes them values of `dtype`. */
  final case class Scalar(source: DType, read: ScalarReader, cast: Cast, dtype: DType) extends ValuePlan {
    def converted: ScalarReader = read.through(cast, dtype)
  }

  /** @param extras fields that a media struct has beside those of its feature. A file keeps them, `datasets` does not */
  final case class Struct(read: Reader[SpecializedGetters], fields: Seq[Field], extras: Seq[Field] = Nil)
      extends ValuePlan

  /** @param ordinal its place in the row that the struct reads, or -1 if it is always null */
  final case class Field(name: String, ordinal: Int, plan: ValuePlan)

  /** From an array. */
  final case class Items(shape: ListShape, element: ValuePlan) extends ValuePlan

  /** From a map, to a list of `{key, value}`. */
  final case class Entries(shape: ListShape, key: ValuePlan, value: ValuePlan) extends ValuePlan

  /**
   * @param isTensor
   *   whether it is a dimension of an `Array2D` or the like, which Arrow stores as a list of any length
   * @param refusesNulls
   *   whether its elements are further dimensions
   */
  final case class ListShape(length: Option[Int], isLarge: Boolean, isTensor: Boolean, refusesNulls: Boolean) {
    private val expected = length.getOrElse(-1)

    /** Throws a [[Misfit]] unless the list has this shape. */
    def check(items: ArrayData): Unit = {
      val count = items.numElements()
      if (expected >= 0 && count != expected) throw new Misfit(s"a list has $count elements, not $expected")
      if (refusesNulls && (0 until count).exists(items.isNullAt)) throw new Misfit("an inner list is null")
    }
  }
}
