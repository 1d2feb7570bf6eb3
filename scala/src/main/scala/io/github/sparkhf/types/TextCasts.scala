package io.github.sparkhf.types

import java.math.BigInteger
import java.math.{BigDecimal => JavaDecimal}
import java.nio.charset.StandardCharsets.UTF_8

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Times
import io.github.sparkhf.compat.Variants

/**
 * From text to one value of any scalar type, by the casts of the columnar formats. Throws if the value would change.
 */
object TextCasts {
  private val UnitsPerSecond = Times.Units.toMap
  private val TimeUnit = """\w+\[(s|ms|us|ns)\b.*""".r

  def to(dataType: DataType, feature: Option[Feature], namesLabels: Boolean): String => Any =
    (dataType, feature) match {
      case (_: StringType, _) => UTF8String.fromString(_)
      case (LongType, Some(Feature.ClassLabel(names))) => label(names, namesLabels)
      case (FeatureTypes.MediaType, _) => path => new GenericInternalRow(Array[Any](null, UTF8String.fromString(path)))
      case (DateType, _) =>
        text => {
          val micros = Times.parseMicros(text)
          require(micros % Times.MicrosPerDay == 0)
          (micros / Times.MicrosPerDay).toInt
        }
      case _ if Casts.isTimestamp(dataType) => Times.parseMicros(_)
      case _ if Variants.isVariant(dataType) => Variants.parse
      case (_: DayTimeIntervalType, _) => count(feature)
      case _ =>
        val conversion = Casts.between(StringType, dataType, Nil, declared = true)
        text => box(converted(conversion.get, text), dataType)
    }

  /** As `to`, for the digits of what the file holds as a number. Only a number can count units since 1970. */
  def number(dataType: DataType, feature: Option[Feature], namesLabels: Boolean): String => Any =
    if (Casts.isTimestamp(dataType)) count(feature) else to(dataType, feature, namesLabels)

  /** For the elements of a list. */
  def elementOf(feature: Option[Feature]): Option[Feature] = feature.collect { case list: Feature.ListOf =>
    list.element
  }

  private def label(names: Seq[String], namesLabels: Boolean): String => Any = {
    val indices = names.zipWithIndex.map { case (name, index) => name -> index.toLong }.toMap
    val toLong = to(LongType, None, namesLabels)
    // Any negative index means that there is no label.
    def index(text: String) = Try(toLong(text).asInstanceOf[Long]).toOption.filter(_ < indices.size)
    val known = indices.map { case (name, own) =>
      name -> (if (namesLabels) own else index(name).filter(_.toString == name).getOrElse(own))
    }
    text => known.getOrElse(text, indices.get(text.trim).orElse(index(text)).get)
  }

  /** A time as a count of the feature's unit. */
  private def count(feature: Option[Feature]): String => Any = {
    val unit = feature.collect { case Feature.Value(TimeUnit(name)) => name }.getOrElse("us")
    val toMicros = Conversion.toMicros(UnitsPerSecond(unit))
    val conversion = Casts.between(StringType, LongType, Nil, declared = true).get.andThen(toMicros)
    converted(conversion, _).numbers(0)
  }

  private def converted(conversion: Conversion, text: String): Values = {
    val values = new Values
    values.reserve(1, asBytes = true)
    values.size = 1
    values.setBytes(0, text.getBytes(UTF_8))
    conversion(values)
    values
  }

  private def box(values: Values, dataType: DataType): Any = dataType match {
    case BinaryType => values.bytes(0)
    case decimal: DecimalType =>
      val unscaled =
        if (Values.areBytes(decimal)) new BigInteger(values.bytes(0)) else BigInteger.valueOf(values.numbers(0))
      Decimal(new JavaDecimal(unscaled, decimal.scale), decimal.precision, decimal.scale)
    case BooleanType => values.numbers(0) != 0
    case ByteType => values.numbers(0).toByte
    case ShortType => values.numbers(0).toShort
    case IntegerType => values.numbers(0).toInt
    case FloatType => Values.toFloat(values.numbers(0))
    case DoubleType => Values.toDouble(values.numbers(0))
    case _ => values.numbers(0)
  }
}
