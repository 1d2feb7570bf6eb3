package io.github.sparkhf.types

import java.math.BigInteger
import java.util.Arrays

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Binaries

/** Takes one value, which is not null, from a row or an array. */
trait Reader[+A] {
  def apply(from: SpecializedGetters, ordinal: Int): A
}

/** Takes a scalar, which is not null, in the form that its [[DType]] has in memory. */
sealed trait ScalarReader {

  def boxed(from: SpecializedGetters, ordinal: Int): Any = this match {
    case read: NumberReader => read(from, ordinal)
    case read: BytesReader => read(from, ordinal)
  }

  /** The reader of the values as `cast` makes them, which is of the dtype `to`. */
  def through(cast: Cast, to: DType): ScalarReader = (this, cast) match {
    case (_, Cast.Keep) => this
    case (read: NumberReader, Cast.Numbers(change)) => ScalarReader.numbers((from, at) => change(read(from, at)))
    case _ if to.isBytes => ScalarReader.bytes((from, at) => cast(boxed(from, at)).asInstanceOf[UTF8String])
    case _ => ScalarReader.numbers((from, at) => cast(boxed(from, at)).asInstanceOf[Long])
  }
}

trait NumberReader extends ScalarReader {
  def apply(from: SpecializedGetters, ordinal: Int): Long
}

trait BytesReader extends ScalarReader {
  def apply(from: SpecializedGetters, ordinal: Int): UTF8String
}

object ScalarReader {
  def numbers(read: NumberReader): NumberReader = read

  def bytes(read: BytesReader): BytesReader = read

  /** For Spark's values of a dtype that `DType.of` gave. */
  def of(dtype: DType): ScalarReader = dtype match {
    case DType.Bool => numbers((from, at) => if (from.getBoolean(at)) 1L else 0L)
    case DType.Whole(8, _) => numbers(_.getByte(_).toLong)
    case DType.Whole(16, _) => numbers(_.getShort(_).toLong)
    case DType.Whole(32, _) | _: DType.Date => numbers(_.getInt(_).toLong)
    case DType.Floating(32) => numbers((from, at) => Values.floatBits(from.getFloat(at)))
    case DType.Floating(_) => numbers((from, at) => Values.doubleBits(from.getDouble(at)))
    case DType.Exact(precision, scale, _) if dtype.isBytes =>
      bytes { (from, at) =>
        val number = from.getDecimal(at, precision, scale).toJavaBigDecimal
        UTF8String.fromBytes(number.setScale(scale).unscaledValue.toByteArray)
      }
    case DType.Exact(precision, scale, _) =>
      numbers { (from, at) =>
        val number = from.getDecimal(at, precision, scale)
        if (number.scale == scale) number.toUnscaledLong
        else number.toJavaBigDecimal.setScale(scale).unscaledValue.longValue
      }
    case _: DType.Text => bytes((from, at) => Utf8.checked(from.getUTF8String(at)))
    case _ if dtype.isBytes => bytes(Binaries.view(_, _))
    case _ => numbers(_.getLong(_))
  }

  /** The unscaled value of a decimal, big-endian, in so many bytes. */
  def decimalBytes(value: Any, width: Int): Array[Byte] = {
    val digits = value match {
      case wide: UTF8String => wide.getBytes
      case narrow => BigInteger.valueOf(narrow.asInstanceOf[Long]).toByteArray
    }
    val padded = new Array[Byte](width)
    if (digits(0) < 0) Arrays.fill(padded, -1.toByte)
    System.arraycopy(digits, 0, padded, width - digits.length, digits.length)
    padded
  }

  /** The other way: a value of the dtype of a Spark type, as a row holds it. */
  def sparkValue(value: Any, dataType: DataType): Any = {
    def number = value.asInstanceOf[Long]
    dataType match {
      case BinaryType => value.asInstanceOf[UTF8String].getBytes
      case decimal: DecimalType =>
        val (precision, scale) = (decimal.precision, decimal.scale)
        Decimal(NumberCasts.decimal(DType.Exact(precision, scale), value), precision, scale)
      case BooleanType => number != 0
      case ByteType => number.toByte
      case ShortType => number.toShort
      case IntegerType | DateType => number.toInt
      case FloatType => Values.toFloat(number)
      case DoubleType => Values.toDouble(number)
      case _ => value
    }
  }
}
