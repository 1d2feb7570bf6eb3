package io.github.sparkhf.types

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays

import org.apache.spark.sql.types._

import io.github.sparkhf.compat.Variants

/**
 * A reusable run of scalars. Numbers of every width are longs (a float or double by its bits), and byte strings point
 * into the buffers they were decoded from, so that text is never copied.
 */
final class Values {
  var size: Int = 0
  var numbers: Array[Long] = Array.emptyLongArray
  var buffers: Array[Array[Byte]] = new Array(0)
  var offsets: Array[Int] = Array.emptyIntArray
  var lengths: Array[Int] = Array.emptyIntArray

  /** Makes room for so many values in all, keeping those there are. */
  def reserve(count: Int, asBytes: Boolean): Unit = {
    def grown(length: Int): Int = math.max(count.toLong, math.min(2L * length, Int.MaxValue - 8L)).toInt
    if (!asBytes && numbers.length < count) numbers = Arrays.copyOf(numbers, grown(numbers.length))
    if (asBytes && buffers.length < count) {
      buffers = Arrays.copyOf(buffers, grown(buffers.length))
      offsets = Arrays.copyOf(offsets, buffers.length)
      lengths = Arrays.copyOf(lengths, buffers.length)
    }
  }

  def setBytes(index: Int, buffer: Array[Byte], offset: Int, length: Int): Unit = {
    buffers(index) = buffer
    offsets(index) = offset
    lengths(index) = length
  }

  def setBytes(index: Int, bytes: Array[Byte]): Unit = setBytes(index, bytes, 0, bytes.length)

  def bytes(index: Int): Array[Byte] =
    Arrays.copyOfRange(buffers(index), offsets(index), offsets(index) + lengths(index))

  def text(index: Int): String = new String(buffers(index), offsets(index), lengths(index), UTF_8)

  /** Moves the values apart, to the first `slots` places that are not null. */
  def spread(nulls: Array[Boolean], slots: Int, asBytes: Boolean): Unit = {
    reserve(slots, asBytes)
    var from = size - 1
    var to = slots - 1
    while (to > from) {
      if (!nulls(to)) {
        if (asBytes) setBytes(to, buffers(from), offsets(from), lengths(from)) else numbers(to) = numbers(from)
        from -= 1
      }
      to -= 1
    }
    size = slots
  }
}

object Values {

  /** Whether values of the type are byte strings. A wide decimal is its unscaled value, big-endian. */
  def areBytes(dataType: DataType): Boolean = dataType match {
    case decimal: DecimalType => decimal.precision > Decimal.MAX_LONG_DIGITS
    case _ => dataType == BinaryType || dataType.isInstanceOf[StringType] || Variants.isVariant(dataType)
  }

  def floatBits(value: Float): Long = java.lang.Float.floatToRawIntBits(value).toLong

  def doubleBits(value: Double): Long = java.lang.Double.doubleToRawLongBits(value)

  def toFloat(bits: Long): Float = java.lang.Float.intBitsToFloat(bits.toInt)

  def toDouble(bits: Long): Double = java.lang.Double.longBitsToDouble(bits)
}
