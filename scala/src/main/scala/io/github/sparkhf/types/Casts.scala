package io.github.sparkhf.types

import java.math.BigInteger
import java.math.{BigDecimal => JavaDecimal}
import java.time.LocalDate
import java.util.Locale

import scala.util.control.NonFatal

import org.apache.spark.sql.types._

import io.github.sparkhf.common.Times
import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.types.Conversion._
import io.github.sparkhf.types.Values._

/** Brings a file's values to the dataset's type, as `datasets` does. A value that would change is an error. */
object Casts {

  /** `value` has no exact counterpart in the type that it was cast to. */
  final class LossyCast(val value: String) extends RuntimeException(value)

  /**
   * Nothing if values of the one type never fit the other.
   *
   * @param labels
   *   the names of the classes, if the target is a class label
   * @param declared
   *   whether the dataset's author or the user chose the target, which permits rounding a double to a float
   */
  def between(from: DataType, to: DataType, labels: Seq[String], declared: Boolean): Option[Conversion] =
    (from, to) match {
      case _ if keepsValues(from, to) => Some(Unchanged)
      case (FloatType, DoubleType) => Some(numbers(bits => doubleBits(toFloat(bits).toDouble)))
      case (DoubleType, FloatType) =>
        Some(numbers { bits =>
          val (wide, narrow) = (toDouble(bits), toDouble(bits).toFloat)
          if (declared || narrow == wide || wide.isNaN) floatBits(narrow) else throw new LossyCast(wide.toString)
        })
      case (DateType, _) if isTimestamp(to) => Some(numbers(Math.multiplyExact(_, Times.MicrosPerDay)))
      case (StringType, LongType) if labels.nonEmpty =>
        val indices = labels.zipWithIndex.toMap
        def number(text: String): Int = Some(text.toInt).filter(index => index >= -1 && index < labels.size).get
        Some(toNumbers(parsing(name => indices.getOrElse(name, number(name)).toLong)(_, _)))
      case (StringType, _: NumericType) if !declared => Some(refuseLeadingZeros.andThen(exactly(from, to)))
      case (StringType, FloatType) => Some(toNumbers(parsing(text => floatBits(plain(text).toFloat))(_, _)))
      case (StringType, DoubleType) => Some(toNumbers(parsing(text => doubleBits(plain(text).toDouble))(_, _)))
      case (StringType, DateType) => Some(toNumbers(parsing(LocalDate.parse(_).toEpochDay)(_, _)))
      case (StringType, _) if isTimestamp(to) => Some(toNumbers(parsing(Times.parseMicros)(_, _)))
      case (_: NumericType | BooleanType | DateType, _: StringType) => Some(toText(text(from)))
      case (_: NumericType | BooleanType | StringType, _: NumericType | BooleanType) => Some(exactly(from, to))
      case _ => None
    }

  /** Whether the values need no change at all, which also keeps their order. */
  def keepsValues(from: DataType, to: DataType): Boolean = (from, to) match {
    case (StringType | BinaryType, _: StringType | BinaryType) => true
    case (a: DecimalType, b: DecimalType) =>
      a.scale == b.scale && a.precision <= b.precision && areBytes(a) == areBytes(b)
    case (_: DayTimeIntervalType, _: DayTimeIntervalType) | (LongType, _: DayTimeIntervalType) => true
    case _ if isTimestamp(from) => isTimestamp(to)
    case _ => from == to || Integers.contains(from) && Integers.indexOf(from) < Integers.indexOf(to)
  }

  /** The integer types from narrow to wide. */
  val Integers: Seq[DataType] = Seq(ByteType, ShortType, IntegerType, LongType)

  def isTimestamp(dataType: DataType): Boolean = dataType == TimestampType || dataType == SparkTypes.timestampNtz

  /** Java would take `3d`, `1f` and `0x1p3` for numbers. */
  private def plain(text: String): String = {
    require("dDfF".indexOf(text.trim.last.toInt) < 0 && text.indexOf('x') < 0 && text.indexOf('X') < 0)
    text
  }

  /** `007` is a code, not the number 7. */
  private val refuseLeadingZeros: Conversion = values =>
    for (code <- Iterator.range(0, values.size).map(values.text).find(_.matches("0\\d+"))) throw new LossyCast(code)

  private def exactly(from: DataType, to: DataType): Conversion = {
    def checked[A](store: JavaDecimal => A)(values: Values, index: Int): A =
      try store(number(from)(values, index))
      catch { case NonFatal(_) => throw new LossyCast(text(from)(values, index)) }
    def unscaled(number: JavaDecimal, target: DecimalType): BigInteger = {
      require(number.precision - number.scale <= target.precision - target.scale || number.signum == 0)
      number.setScale(target.scale).unscaledValue
    }
    def same(number: JavaDecimal, rounded: Double): Double = {
      require(new JavaDecimal(rounded).compareTo(number) == 0 || JavaDecimal.valueOf(rounded).compareTo(number) == 0)
      rounded
    }
    def store(number: JavaDecimal): Long = to match {
      case BooleanType => Seq(0, 1).find(_ == number.intValueExact).get.toLong
      case ByteType => number.byteValueExact.toLong
      case ShortType => number.shortValueExact.toLong
      case IntegerType => number.intValueExact.toLong
      case FloatType => floatBits(same(number, number.floatValue.toDouble).toFloat)
      case DoubleType => doubleBits(same(number, number.doubleValue))
      case decimal: DecimalType => unscaled(number, decimal).longValue
      case _ => number.longValueExact
    }
    to match {
      case decimal: DecimalType if areBytes(decimal) => toBytes(checked(unscaled(_, decimal).toByteArray))
      case _ => toNumbers(checked(store)(_, _))
    }
  }

  private def number(from: DataType)(values: Values, index: Int): JavaDecimal = from match {
    case decimal: DecimalType if areBytes(decimal) =>
      new JavaDecimal(new BigInteger(values.bytes(index)), decimal.scale)
    case decimal: DecimalType => JavaDecimal.valueOf(values.numbers(index), decimal.scale)
    case FloatType | DoubleType =>
      val bits = values.numbers(index)
      val number = if (from == FloatType) toFloat(bits).toDouble else toDouble(bits)
      if (number.isWhole) new JavaDecimal(number) else new JavaDecimal(text(from)(values, index))
    case StringType =>
      values.text(index).trim.toLowerCase(Locale.ROOT) match {
        case "true" => JavaDecimal.ONE
        case "false" => JavaDecimal.ZERO
        case digits => new JavaDecimal(digits)
      }
    case _ => JavaDecimal.valueOf(values.numbers(index))
  }

  private def text(from: DataType)(values: Values, index: Int): String = from match {
    case StringType => values.text(index)
    case BooleanType => (values.numbers(index) != 0).toString
    case DateType => LocalDate.ofEpochDay(values.numbers(index)).toString
    case FloatType => toFloat(values.numbers(index)).toString.stripSuffix(".0")
    case DoubleType => toDouble(values.numbers(index)).toString.stripSuffix(".0")
    case _ => number(from)(values, index).toPlainString
  }

  private def parsing(parse: String => Long)(values: Values, index: Int): Long = {
    val written = values.text(index)
    try parse(written)
    catch { case NonFatal(_) => throw new LossyCast(written) }
  }
}
