package io.github.sparkhf.filter

import java.time._

import org.apache.spark.sql.sources._
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Times
import io.github.sparkhf.filter.Condition.Always
import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.filter.Condition.Test

/** The filters of a query as a [[Condition]] that passes at least the same rows. Spark still applies them itself. */
object SparkFilters {
  private val NamePart = "`((?:[^`]|``)*+)`|[^.]+".r
  private val Opposite = Map("=" -> "!=", "<" -> ">=", "<=" -> ">", ">" -> "<=", ">=" -> "<")

  // Before this, `java.sql` values follow another calendar and other zone offsets than Spark's own.
  private val ModernTimes = Instant.parse("1901-01-01T00:00:00Z")

  def toCondition(filter: Filter, schema: StructType): Condition = {
    def test(name: String, values: ValueSet, passesNull: Boolean = false, passesNaN: Boolean = false): Condition = {
      val path = columnPath(name)
      if (FilterValues.typeAt(schema, path).isEmpty) Always else Test(path, values, passesNull, passesNaN)
    }

    def convert(filter: Filter, negated: Boolean): Condition = {
      // To Spark, NaN is above every other number.
      def compare(name: String, written: String, value: Any, passesNull: Boolean = false): Condition = {
        val operator = if (negated) Opposite(written) else written
        val passesNaN = operator == "!=" || operator.startsWith(">")
        scalar(value).fold[Condition](Always)(v => test(name, ValueSet.compared(operator, v), passesNull, passesNaN))
      }
      def texts(name: String, text: String)(holds: (UTF8String, UTF8String) => Boolean): Condition = {
        val part = UTF8String.fromString(text)
        test(name, ValueSet.Texts(holds(_, part) != negated))
      }
      def both(left: Filter, right: Filter, all: Boolean): Condition =
        if (all) convert(left, negated).and(convert(right, negated))
        else convert(left, negated).or(convert(right, negated))

      filter match {
        case Not(inner) => convert(inner, !negated)
        case And(left, right) => both(left, right, all = !negated)
        case Or(left, right) => both(left, right, all = negated)
        case IsNull(name) if negated => test(name, ValueSet.All, passesNaN = true)
        case IsNull(name) => test(name, ValueSet.Empty, passesNull = true)
        case IsNotNull(name) => convert(IsNull(name), !negated)
        case EqualTo(name, value) => compare(name, "=", value)
        case EqualNullSafe(name, value) => compare(name, "=", value, passesNull = negated)
        case LessThan(name, value) => compare(name, "<", value)
        case LessThanOrEqual(name, value) => compare(name, "<=", value)
        case GreaterThan(name, value) => compare(name, ">", value)
        case GreaterThanOrEqual(name, value) => compare(name, ">=", value)
        case In(name, values) =>
          val scalars = values.toVector.filter(_ != null).map(scalar)
          lazy val listed = ValueSet.oneOf(scalars.flatten)
          if (scalars.contains(None)) Always
          else test(name, if (negated) ValueSet.NoneOf(listed) else listed, passesNaN = negated)
        case StringStartsWith(name, prefix) if !negated => test(name, ValueSet.Prefixed(UTF8String.fromString(prefix)))
        case StringStartsWith(name, prefix) => texts(name, prefix)(_.startsWith(_))
        case StringEndsWith(name, suffix) => texts(name, suffix)(_.endsWith(_))
        case StringContains(name, part) => texts(name, part)(_.contains(_))
        case _ => Always
      }
    }
    convert(filter, negated = false)
  }

  def columnPath(name: String): ColumnPath =
    NamePart.findAllMatchIn(name).map(part => Option(part.group(1)).fold(part.matched)(_.replace("``", "`"))).toList

  private def scalar(value: Any): Option[Any] = PartialFunction.condOpt[Any, Any](value) {
    case flag: Boolean => if (flag) 1L else 0L
    case whole @ (_: Byte | _: Short | _: Int | _: Long) => whole.asInstanceOf[Number].longValue
    case number: Float if !number.isNaN => number.toDouble
    case number: Double if !number.isNaN => number
    case decimal: java.math.BigDecimal => decimal
    case text: String => UTF8String.fromString(text)
    case bytes: Array[Byte] => UTF8String.fromBytes(bytes)
    case date: LocalDate => date.toEpochDay
    case date: java.sql.Date if date.getTime > ModernTimes.toEpochMilli => date.toLocalDate.toEpochDay
    case time: java.sql.Timestamp if time.toInstant.isAfter(ModernTimes) => Times.micros(time.toInstant)
    case time: Instant => Times.micros(time)
    case time: LocalDateTime => Times.micros(time.toInstant(ZoneOffset.UTC))
  }
}
