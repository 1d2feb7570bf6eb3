package io.github.sparkhf.types

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.time.LocalTime
import java.time.format.DateTimeFormatter
import java.util.UUID

/** Changes a run of values without nulls, in place. */
trait Conversion {
  def apply(values: Values): Unit

  def andThen(next: Conversion): Conversion = values => { this(values); next(values) }
}

object Conversion {
  val Unchanged: Conversion = _ => ()

  /** From the bits of a uint64 to a decimal(20,0). */
  val UnsignedToDecimal: Conversion =
    toBytes((values, index) => ByteBuffer.allocate(9).putLong(1, values.numbers(index)).array)

  val UuidToText: Conversion = toText { (values, index) =>
    val halves = ByteBuffer.wrap(values.bytes(index))
    new UUID(halves.getLong, halves.getLong).toString
  }

  def numbers(change: Long => Long): Conversion = toNumbers((values, index) => change(values.numbers(index)))

  def toNumbers(number: ToNumber): Conversion = values => {
    values.reserve(values.size, asBytes = false)
    var index = 0
    while (index < values.size) { values.numbers(index) = number(values, index); index += 1 }
  }

  def toBytes(bytes: (Values, Int) => Array[Byte]): Conversion = values => {
    values.reserve(values.size, asBytes = true)
    for (index <- 0 until values.size) values.setBytes(index, bytes(values, index))
  }

  def toText(text: (Values, Int) => String): Conversion = toBytes(text(_, _).getBytes(UTF_8))

  /** From a time unit, given as its count in a second, to microseconds. Finer units are rounded down. */
  def toMicros(perSecond: Long): Conversion =
    if (perSecond == 1000000) Unchanged
    else if (perSecond > 1000000) numbers(Math.floorDiv(_, perSecond / 1000000))
    else numbers(Math.multiplyExact(_, 1000000 / perSecond))

  /** From a time of day in that unit to ISO text. */
  def toTimeText(perSecond: Long): Conversion = toText { (values, index) =>
    DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(values.numbers(index) * (1000000000 / perSecond)))
  }

  /** The bits of the float that equals a half-precision number. */
  def halfToFloatBits(half: Int): Long = {
    val (sign, rest) = ((half & 0x8000) << 16, (half & 0x7fff) << 13)
    // Scaling by 2^112 moves the exponent to a float's bias, and normalises subnormal numbers.
    val magnitude =
      if ((half & 0x7c00) == 0x7c00) rest | 0x7f800000
      else Values.floatBits(Values.toFloat(rest.toLong) * Values.toFloat(0x77800000L)).toInt
    (sign | magnitude).toLong
  }

  /** Like a function, without boxing. */
  trait ToNumber {
    def apply(values: Values, index: Int): Long
  }
}
