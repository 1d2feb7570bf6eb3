package io.github.sparkhf.types

import java.math.BigInteger
import java.math.{BigDecimal => JavaDecimal}
import java.nio.ByteBuffer
import java.util.Locale

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.types.DType._

/** The part of [[Casts]] that is about numbers and booleans. The common cases work on longs, the rest on decimals. */
private object NumberCasts {

  /** Longer digits fit no type, and take quadratic time to parse. */
  private val MaxTextLength = 1000
  private val TwoToThe64 = new JavaDecimal(BigInteger.ONE.shiftLeft(64))

  def between(from: DType, to: DType, mayRound: Boolean): Cast = (from, to) match {
    case (Bool, _: Whole) => Cast.Keep
    case (a: Whole, b: Whole) => betweenIntegers(a, b)
    case (a: Floating, b: Floating) => betweenFloats(a, b, mayRound)
    case (a: Exact, b: Exact) if a.scale == b.scale && a.precision <= b.precision && a.isBytes == b.isBytes => Cast.Keep
    case (Whole(64, false), Exact(20, 0, _)) =>
      Cast.Boxed(bits => UTF8String.fromBytes(ByteBuffer.allocate(9).putLong(1, bits.asInstanceOf[Long]).array))
    case (a: Whole, b: Floating) if a != Whole(64, signed = false) =>
      Cast.Numbers { number =>
        val bits = Floats.bitsOf(number.toDouble, b.bits)
        val rounded = Floats.valueOf(bits, b.bits)
        // A double at or past 2^63 is cut to the largest long, which would pass for exact.
        if (rounded.toLong == number && number != Long.MaxValue && !rounded.isInfinite) bits
        else throw Misfit(number, to)
      }
    case _ =>
      val rounds = mayRound && from.isInstanceOf[Exact]
      Cast.Boxed(value => Misfit.unlessDone(Misfit(text(from)(value), to))(store(decimal(from, value), to, rounds)))
  }

  def fromText(to: DType, isDeclared: Boolean): Cast = Cast.fromText { written =>
    Misfit.unlessDone(Misfit(written, to)) {
      val text = written.trim.toLowerCase(Locale.ROOT)
      val isCode = text.length > 1 && text.head == '0' && text.forall(_.isDigit)
      require(text.length <= MaxTextLength && (isDeclared || !isCode))
      (to, text) match {
        case (Bool, "true") => 1L
        case (Bool, "false") => 0L
        case (Floating(bits), "nan") => Floats.bitsOf(Double.NaN, bits)
        case (Floating(bits), "inf" | "+inf" | "infinity" | "+infinity") => Floats.bitsOf(Double.PositiveInfinity, bits)
        case (Floating(bits), "-inf" | "-infinity") => Floats.bitsOf(Double.NegativeInfinity, bits)
        case (Floating(bits), _) if isDeclared =>
          // Java would take `3d`, `1f` and `0x1p3` for numbers.
          require(text.last != 'd' && text.last != 'f' && !text.contains("x"))
          finite(if (bits == 32) text.toFloat.toDouble else text.toDouble, bits)
        case _ => store(new JavaDecimal(text), to, mayRound = false)
      }
    }
  }

  /** As Arrow spells the value. */
  def text(from: DType)(value: Any): String = from match {
    case Bool => (value.asInstanceOf[Long] != 0).toString
    case Floating(bits) => Floats.text(Floats.valueOf(value.asInstanceOf[Long], bits), bits)
    case _ => decimal(from, value).toPlainString
  }

  private def betweenIntegers(from: Whole, to: Whole): Cast =
    if (from == to || to.bits > from.bits && (to.signed || !from.signed)) Cast.Keep
    else {
      val magnitude = if (to.signed) to.bits - 1 else to.bits
      val highest = if (magnitude >= 63) Long.MaxValue else (1L << magnitude) - 1
      // A negative long that is unsigned stands for a number past all the signed ones.
      val lowest = if (to.signed && from.signed) -highest - 1 else 0L
      Cast.Numbers(number =>
        if (number >= lowest && number <= highest) number else throw Misfit(text(from)(number), to)
      )
    }

  private def betweenFloats(from: Floating, to: Floating, mayRound: Boolean): Cast = Cast.Numbers { bits =>
    val number = Floats.valueOf(bits, from.bits)
    val result = Floats.bitsOf(number, to.bits)
    val rounded = Floats.valueOf(result, to.bits)
    if (rounded == number || number.isNaN || mayRound && !rounded.isInfinite) result
    else throw Misfit(text(from)(bits), to)
  }

  /** Throws on NaN and the infinities. */
  def decimal(from: DType, value: Any): JavaDecimal = from match {
    case exact: Exact if exact.isBytes =>
      new JavaDecimal(new BigInteger(value.asInstanceOf[UTF8String].getBytes), exact.scale)
    case exact: Exact => JavaDecimal.valueOf(value.asInstanceOf[Long], exact.scale)
    case Floating(bits) =>
      val number = Floats.valueOf(value.asInstanceOf[Long], bits)
      // The shortest text of a large whole number is rounded.
      if (number == Math.rint(number)) new JavaDecimal(number) else Floats.shortest(number, bits)
    case Whole(64, false) if value.asInstanceOf[Long] < 0 =>
      JavaDecimal.valueOf(value.asInstanceOf[Long]).add(TwoToThe64)
    case _ => JavaDecimal.valueOf(value.asInstanceOf[Long])
  }

  /** Throws if the number does not fit. */
  private def store(number: JavaDecimal, to: DType, mayRound: Boolean): Any = to match {
    case Floating(bits) =>
      val result = finite(number.doubleValue, bits)
      val rounded = Floats.valueOf(result, bits)
      def isSame = Seq(new JavaDecimal(rounded), Floats.shortest(rounded, bits)).exists(_.compareTo(number) == 0)
      require(mayRound || isSame)
      result
    case exact: Exact =>
      val digits = unscaled(number, exact.precision, exact.scale)
      if (exact.isBytes) UTF8String.fromBytes(digits.toByteArray) else digits.longValue
    case _ =>
      val (magnitude, signed) = to match {
        case Whole(bits, true) => (bits - 1, true)
        case Whole(bits, false) => (bits, false)
        case _ => (1, false)
      }
      val whole = unscaled(number, 20, 0)
      require(whole.bitLength <= magnitude && (signed || whole.signum >= 0))
      whole.longValue
  }

  private def finite(number: Double, bits: Int): Long = {
    val result = Floats.bitsOf(number, bits)
    require(!Floats.valueOf(result, bits).isInfinite)
    result
  }

  private def unscaled(number: JavaDecimal, precision: Int, scale: Int): BigInteger = {
    // Checked before scaling, which would never end for a text such as 1e999999999.
    val bare = number.stripTrailingZeros
    require(bare.signum == 0 || bare.scale <= scale && bare.precision.toLong - bare.scale <= precision - scale)
    bare.setScale(scale).unscaledValue
  }
}
