package io.github.sparkhf.write.parquet

import java.util.Arrays

import org.apache.parquet.bytes.BytesInput
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Binaries.byteAt
import io.github.sparkhf.compat.Binaries.longAt

/**
 * Numbers the distinct values of a column chunk. They lie in one array, laid out as the dictionary's page, and are found
 * through a hash table of their numbers. Parquet's own dictionary has objects for each, and hashes byte by byte.
 */
private final class ByteStringDictionary(maxBytes: Int) {
  import ByteStringDictionary._

  private val entries = new PlainBytes
  private var count = 0

  /** Where each entry begins, and after them where the next one will. */
  private var starts = new Array[Int](InitialCapacity + 1)
  private var hashes = new Array[Int](InitialCapacity)

  /** An entry's number plus one, or zero. At most half of the slots are taken. */
  private var slots = new Array[Int](2 * InitialCapacity)

  def size: Int = count

  def bytes: Int = entries.size

  /** The value's number, which is the next one if it is new, or else `Full`. */
  def numberOf(value: UTF8String): Int =
    if (value.numBytes > maxBytes) Full
    else {
      val hash = hashOf(value)
      def isAnother(number: Int) = hashes(number) != hash || !entry(number).equals(value)
      var slot = hash & (slots.length - 1)
      while (slots(slot) != 0 && isAnother(slots(slot) - 1)) slot = (slot + 1) & (slots.length - 1)
      if (slots(slot) != 0) slots(slot) - 1
      else if (entries.size + PlainBytes.LengthBytes + value.numBytes > maxBytes) Full
      else {
        entries.add(value)
        enter(hash, slot)
      }
    }

  def entry(number: Int): UTF8String = {
    val start = starts(number) + PlainBytes.LengthBytes
    UTF8String.fromBytes(entries.array, start, starts(number + 1) - start)
  }

  /** The page of the first so many entries. */
  def page(entryCount: Int): BytesInput = BytesInput.from(entries.array, 0, starts(entryCount))

  private def enter(hash: Int, slot: Int): Int = {
    hashes(count) = hash
    count += 1
    slots(slot) = count
    starts(count) = entries.size
    if (count == hashes.length) grow()
    count - 1
  }

  private def grow(): Unit = {
    starts = Arrays.copyOf(starts, 2 * count + 1)
    hashes = Arrays.copyOf(hashes, 2 * count)
    slots = new Array[Int](4 * count)
    for (number <- 0 until count) {
      var slot = hashes(number) & (slots.length - 1)
      while (slots(slot) != 0) slot = (slot + 1) & (slots.length - 1)
      slots(slot) = number + 1
    }
  }
}

private object ByteStringDictionary {
  final val Full = -1

  private final val InitialCapacity = 8

  private def hashOf(value: UTF8String): Int = {
    val end = value.numBytes
    var hash = end.toLong
    var at = 0
    while (at <= end - 8) {
      hash = PageBoundaries.mix(hash + longAt(value, at))
      at += 8
    }
    var rest = 0L
    while (at < end) {
      rest = rest << 8 | byteAt(value, at) & 0xff
      at += 1
    }
    (PageBoundaries.mix(hash * 31 + rest) >>> 32).toInt
  }
}
