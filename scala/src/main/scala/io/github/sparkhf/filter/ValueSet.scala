package io.github.sparkhf.filter

import java.util.Collections.binarySearch
import java.util.{List => JavaList}

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Collections
import io.github.sparkhf.filter.FilterValues.ordering

/** A set of [[FilterValues]]. */
sealed trait ValueSet extends Serializable {

  /** False only if no member lies between the bounds, which are inclusive and may be unknown. */
  def overlaps(min: Option[Any], max: Option[Any]): Boolean
}

object ValueSet {
  val Empty: ValueSet = oneOf(Nil)
  val All: ValueSet = NoneOf(oneOf(Nil))

  def oneOf(values: Seq[Any]): OneOf = OneOf(Collections.toJava(values.sorted(ordering)))

  /** The values `x` for which `x operator value` holds. */
  def compared(operator: String, value: Any): ValueSet = operator match {
    case "=" => oneOf(Seq(value))
    case "!=" => NoneOf(oneOf(Seq(value)))
    case "<" | "<=" => Below(value, inclusive = operator == "<=")
    case _ => Above(value, inclusive = operator == ">=")
  }

  final case class OneOf(sorted: JavaList[Any]) extends ValueSet {
    override def overlaps(min: Option[Any], max: Option[Any]): Boolean = {
      val first =
        min.map(binarySearch[Any](sorted, _, ordering)).fold(0)(found => if (found >= 0) found else -found - 1)
      first < sorted.size && max.forall(ordering.lteq(sorted.get(first), _))
    }
  }

  final case class NoneOf(excluded: OneOf) extends ValueSet {
    override def overlaps(min: Option[Any], max: Option[Any]): Boolean =
      !(min.exists(low => max.exists(ordering.equiv(low, _))) && excluded.overlaps(min, max))
  }

  final case class Below(limit: Any, inclusive: Boolean) extends ValueSet {
    override def overlaps(min: Option[Any], max: Option[Any]): Boolean =
      min.forall(low => if (inclusive) ordering.lteq(low, limit) else ordering.lt(low, limit))
  }

  final case class Above(limit: Any, inclusive: Boolean) extends ValueSet {
    override def overlaps(min: Option[Any], max: Option[Any]): Boolean =
      max.forall(high => if (inclusive) ordering.gteq(high, limit) else ordering.gt(high, limit))
  }

  final case class Prefixed(prefix: UTF8String) extends ValueSet {
    override def overlaps(min: Option[Any], max: Option[Any]): Boolean =
      max.forall(ordering.gteq(_, prefix)) &&
        min.forall(low => ordering.lteq(low, prefix) || low.asInstanceOf[UTF8String].startsWith(prefix))
  }

  /** Texts that bounds cannot tell, only a single value. */
  final case class Texts(test: UTF8String => Boolean) extends ValueSet {
    override def overlaps(min: Option[Any], max: Option[Any]): Boolean =
      min != max || min.forall(value => test(value.asInstanceOf[UTF8String]))
  }
}
