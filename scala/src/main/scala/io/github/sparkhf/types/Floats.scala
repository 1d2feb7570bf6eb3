package io.github.sparkhf.types

import java.math.{BigDecimal => JavaDecimal}

/** Floats of 16, 32 and 64 bits, held by their bits. */
object Floats {

  def valueOf(bits: Long, width: Int): Double = width match {
    case 64 => Values.toDouble(bits)
    case 32 => Values.toFloat(bits).toDouble
    case _ => fromHalf(bits.toInt).toDouble
  }

  /** Of the nearest float of that width. */
  def bitsOf(number: Double, width: Int): Long = width match {
    case 64 => Values.doubleBits(number)
    case 32 => Values.floatBits(number.toFloat)
    case _ => toHalf(number)
  }

  /** False for a finite number that would become an infinite float. */
  def isInFloatRange(number: Double): Boolean = !number.toFloat.isInfinite || number.isInfinite

  /** The fewest digits that give the same float again. */
  private[types] def shortest(number: Double, width: Int): JavaDecimal =
    new JavaDecimal(if (width == 32) number.toFloat.toString else number.toString).stripTrailingZeros

  /** As Arrow spells it: `3`, `0.25`, `1e+20`, `inf`. */
  private[types] def text(number: Double, width: Int): String =
    if (number.isNaN) "nan"
    else if (Math.copySign(1.0, number) < 0) "-" + text(-number, width)
    else if (number.isInfinite) "inf"
    else {
      val digits = shortest(number, width)
      val exponent = digits.precision - digits.scale - 1
      if (exponent >= -6 && exponent < 10) digits.toPlainString
      else
        digits.movePointLeft(exponent).stripTrailingZeros.toPlainString + (if (exponent > 0) "e+" else "e") + exponent
    }

  def fromHalf(half: Int): Float = {
    val rest = (half & 0x7fff) << 13
    // Scaling by 2^112 moves the exponent to a float's bias, and normalises subnormal numbers.
    val magnitude =
      if ((half & 0x7c00) == 0x7c00) Values.toFloat((rest | 0x7f800000).toLong)
      else Values.toFloat(rest.toLong) * Values.toFloat(0x77800000L)
    if ((half & 0x8000) == 0) magnitude else -magnitude
  }

  private def toHalf(number: Double): Long = {
    val size = math.abs(number)
    val exponent = math.max(Math.getExponent(size), -14)
    // A significand that rounds up to 2048 carries into the exponent, as it should.
    def finite = ((exponent + 14L) << 10) + math.rint(Math.scalb(size, 10 - exponent)).toLong
    val bits = if (number.isNaN) 0x7e00L else if (exponent > 15) 0x7c00L else finite
    bits | (Values.doubleBits(number) >>> 48 & 0x8000L)
  }
}
