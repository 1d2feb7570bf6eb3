package io.github.sparkhf.exchange.arrow

import java.math.BigInteger
import java.math.{BigDecimal => JavaDecimal}
import java.time.LocalDate
import java.time.LocalTime

import scala.util.control.NonFatal

import com.fasterxml.jackson.core.JsonFactory
import com.fasterxml.jackson.core.json.JsonReadFeature
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Times
import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.errors.HuggingFaceException.choices

/**
 * Casts from Spark's scalars to Arrow's. As in pyarrow, only casts to floats may round. Each function gives `None` for
 * a type that cannot be cast, and takes the null type as one that can.
 */
private object ScalarReaders {
  private val Whole = """(u?)int(8|16|32|64)""".r
  private val Stamp = """timestamp\[(s|ms|us|ns)(?:,.*)?\]""".r
  private val Span = """duration\[(s|ms|us|ns)\]""".r
  private val Time = """time(32|64)\[(s|ms|us|ns)\]""".r
  private val Exact = """decimal(32|64|128|256)\((\d+),\s*(-?\d+)\)""".r
  private val FixedBinary = """fixed_size_binary\[(\d+)\]""".r

  private val NanosIn = Times.Units.map { case (unit, perSecond) => unit -> 1000000000L / perSecond }.toMap
  private val NanosInDay = 86400 * NanosIn("s")
  private val jsonParsers = new JsonFactory().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS.mappedFeature)

  def column(dtype: String, source: DataType): Option[ArrayBuilder] = dtype match {
    case "null" => Some(new NullColumn)
    case "bool" => whole(source).map(new BooleanColumn(_))
    case Whole(sign, bits) => integer(source, bits.toInt, sign.isEmpty, dtype).map(new NumberColumn(bits.toInt / 8, _))
    case "float16" => real(source).map(read => new NumberColumn(2, (from, at) => half(read(from, at))))
    case "float32" =>
      real(source).map(read => new NumberColumn(4, (from, at) => floatBits(read(from, at).toFloat)))
    case "float64" =>
      real(source).map(read => new NumberColumn(8, (from, at) => java.lang.Double.doubleToRawLongBits(read(from, at))))
    case "string" | "large_string" => text(source).map(new BytesColumn(dtype != "string", _))
    case "binary" | "large_binary" => bytes(source).map(new BytesColumn(dtype != "binary", _))
    case FixedBinary(width) =>
      bytes(source).map(read => new FixedBytesColumn(width.toInt, (from, at) => read(from, at).getBytes))
    case "date32" => instant(source, NanosInDay, dtype).map(new NumberColumn(4, _))
    case "date64" =>
      instant(source, NanosInDay, dtype).map(days => new NumberColumn(8, (from, at) => days(from, at) * 86400000L))
    case Stamp(unit) => instant(source, NanosIn(unit), dtype).orElse(whole(source)).map(new NumberColumn(8, _))
    case Span(unit) => span(source, NanosIn(unit), dtype).map(new NumberColumn(8, _))
    case Time(bits, unit) => timeOfDay(source, NanosIn(unit), dtype).map(new NumberColumn(bits.toInt / 8, _))
    case Exact(bits, digits, scale) => exact(source).map(decimal(_, bits.toInt / 8, digits.toInt, scale.toInt, dtype))
    case _ => None
  }

  def classLabel(names: Seq[String], source: DataType): Option[ArrayBuilder] = {
    val count = names.size
    def checked(index: Long) =
      if (index >= -1 && index < count) index else throw new Misfit(s"the label $index is not from -1 to ${count - 1}")
    val indices: Option[Reader[Long]] = source match {
      case _: StringType =>
        val byName = names.zipWithIndex.toMap
        Some { (from, at) =>
          val name = from.getUTF8String(at).toString
          def unknown = s"'${name.take(100)}' is none of the labels ${choices(names)}"
          byName.get(name).orElse(byName.get(name.trim)).fold(checked(or(unknown)(name.trim.toLong)))(_.toLong)
        }
      case _ => whole(source).map(read => (from, at) => checked(read(from, at)))
    }
    indices.map(new NumberColumn(8, _))
  }

  def json(source: DataType): Option[ArrayBuilder] = text(source).map { read =>
    new BytesColumn(
      false,
      (from, at) => {
        val value = read(from, at)
        or(s"'${value.substring(0, 100)}' is not JSON") {
          val parser = jsonParsers.createParser(value.getBytes)
          try require(parser.nextToken() != null && parser.skipChildren().nextToken() == null)
          finally parser.close()
        }
        value
      }
    )
  }

  def whole(source: DataType): Option[Reader[Long]] = source match {
    case LongType | NullType => Some(_.getLong(_))
    case IntegerType => Some(_.getInt(_).toLong)
    case ShortType => Some(_.getShort(_).toLong)
    case ByteType => Some(_.getByte(_).toLong)
    case BooleanType => Some((from, at) => if (from.getBoolean(at)) 1L else 0L)
    case _ => None
  }

  def real(source: DataType): Option[Reader[Double]] = source match {
    case DoubleType => Some(_.getDouble(_))
    case FloatType => Some(_.getFloat(_).toDouble)
    case _: StringType => Some((from, at) => parsed(from.getUTF8String(at), "a number")(_.toDouble))
    case _: DecimalType => exact(source).map(read => read(_, _).doubleValue)
    case _ => whole(source).map(read => read(_, _).toDouble)
  }

  private def exact(source: DataType): Option[Reader[JavaDecimal]] = source match {
    case number: DecimalType => Some(_.getDecimal(_, number.precision, number.scale).toJavaBigDecimal)
    case _: StringType => Some((from, at) => parsed(from.getUTF8String(at), "a number")(new JavaDecimal(_)))
    case FloatType | DoubleType =>
      Some((from, at) => parsed(from.get(at, source), "a finite number")(new JavaDecimal(_)))
    case _ => whole(source).map(read => (from, at) => JavaDecimal.valueOf(read(from, at)))
  }

  private def integer(source: DataType, bits: Int, isSigned: Boolean, dtype: String): Option[Reader[Long]] = {
    val magnitude = if (isSigned) bits - 1 else bits
    val highest = if (magnitude >= 63) Long.MaxValue else (1L << magnitude) - 1
    val lowest = if (isSigned) -highest - 1 else 0L
    val direct = whole(source).map[Reader[Long]] { read => (from, at) =>
      val number = read(from, at)
      if (number < lowest || number > highest) throw new Misfit(s"$number is not a value of $dtype")
      number
    }
    // The shortest text of a float can round a large whole number.
    val numbers = source match {
      case FloatType | DoubleType =>
        real(source).map[Reader[JavaDecimal]] { read => (from, at) =>
          or(s"${read(from, at)} is not a value of $dtype")(new JavaDecimal(read(from, at)))
        }
      case _ => exact(source)
    }
    direct.orElse(numbers.map { read => (from, at) =>
      unscaled(read(from, at), 20, 0, dtype)(n => n.bitLength <= magnitude && (isSigned || n.signum >= 0)).longValue
    })
  }

  private def decimal(read: Reader[JavaDecimal], width: Int, digits: Int, scale: Int, dtype: String): ArrayBuilder =
    new FixedBytesColumn(
      width,
      (from, at) => {
        val number = unscaled(read(from, at), digits, scale, dtype)(_ => true)
        number.toByteArray.reverse.padTo(width, (if (number.signum < 0) -1 else 0).toByte)
      }
    )

  private def unscaled(number: JavaDecimal, digits: Int, scale: Int, dtype: String)(fits: BigInteger => Boolean) = {
    // Checked before scaling, which would take without end for a text such as 1e999999999.
    val bare = number.stripTrailingZeros
    val isInRange = bare.signum == 0 || bare.scale <= scale && bare.precision.toLong - bare.scale <= digits - scale
    Some(bare).filter(_ => isInRange).map(_.setScale(scale).unscaledValue).filter(fits).getOrElse {
      throw new Misfit(s"${number.toString.take(100)} is not a value of $dtype")
    }
  }

  private def text(source: DataType): Option[Reader[UTF8String]] = source match {
    case _: StringType | NullType => Some(_.getUTF8String(_))
    case _: DecimalType => exact(source).map(read => (from, at) => UTF8String.fromString(read(from, at).toPlainString))
    case _: NumericType | BooleanType => Some((from, at) => UTF8String.fromString(from.get(at, source).toString))
    case DateType => Some((from, at) => UTF8String.fromString(LocalDate.ofEpochDay(from.getInt(at).toLong).toString))
    case _ => None
  }

  private def bytes(source: DataType): Option[Reader[UTF8String]] = source match {
    case BinaryType => Some((from, at) => UTF8String.fromBytes(from.getBinary(at)))
    case _: StringType | NullType => text(source)
    case _ => None
  }

  private def instant(source: DataType, unit: Long, dtype: String): Option[Reader[Long]] = source match {
    case TimestampType | SparkTypes.timestampNtz | NullType => Some(rescaled(_.getLong(_), NanosIn("us"), unit, dtype))
    case DateType => Some(rescaled(_.getInt(_).toLong, NanosInDay, unit, dtype))
    case _ => None
  }

  private def span(source: DataType, unit: Long, dtype: String): Option[Reader[Long]] = source match {
    case _: DayTimeIntervalType => Some(rescaled(_.getLong(_), NanosIn("us"), unit, dtype))
    case _ => whole(source)
  }

  private def timeOfDay(source: DataType, unit: Long, dtype: String): Option[Reader[Long]] = source match {
    case _: StringType | NullType =>
      val nanos: Reader[Long] = (from, at) => parsed(from.getUTF8String(at), "a time")(LocalTime.parse(_).toNanoOfDay)
      Some(rescaled(nanos, 1, unit, dtype))
    case _ => None
  }

  private def rescaled(read: Reader[Long], unit: Long, newUnit: Long, dtype: String): Reader[Long] =
    if (unit == newUnit) read
    else if (unit > newUnit) { (from, at) =>
      or(s"a value is outside the range of $dtype")(Math.multiplyExact(read(from, at), unit / newUnit))
    } else { (from, at) =>
      val count = read(from, at)
      if (count % (newUnit / unit) != 0) throw new Misfit(s"a value is more precise than $dtype")
      count / (newUnit / unit)
    }

  private def floatBits(number: Float): Long = java.lang.Float.floatToRawIntBits(number).toLong

  /** The bits of the nearest half-precision number. */
  private def half(number: Double): Long = {
    val size = math.abs(number)
    val exponent = math.max(Math.getExponent(size), -14)
    // A significand that rounds up to 2048 carries into the exponent, as it should.
    def finite = ((exponent + 14L) << 10) + math.rint(Math.scalb(size, 10 - exponent)).toLong
    val bits = if (number.isNaN) 0x7e00L else if (exponent > 15) 0x7c00L else finite
    bits | (java.lang.Double.doubleToRawLongBits(number) >>> 48 & 0x8000L)
  }

  private def parsed[A](value: AnyRef, expected: String)(parse: String => A): A =
    or(s"'${value.toString.take(100)}' is not $expected")(parse(value.toString.trim))

  private def or[A](reason: => String)(work: => A): A =
    try work
    catch { case NonFatal(_) => throw new Misfit(reason) }
}
