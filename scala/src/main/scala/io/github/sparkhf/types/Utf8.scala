package io.github.sparkhf.types

import java.nio.ByteBuffer

import org.apache.spark.unsafe.types.UTF8String

/**
 * Spark's strings may hold any bytes, but other readers of Parquet and Arrow refuse a whole file for one that is not
 * UTF-8. Every written string passes here, and the JDK has no check that does not also decode.
 */
private object Utf8 {
  private val HighBits = 0x8080808080808080L

  def checked(text: UTF8String): UTF8String =
    if (isValid(text.getByteBuffer)) text else throw new Misfit(s"${Misfit.quoted(text)} has bytes that are not UTF-8")

  /** The buffer is backed by an array. */
  def isValid(buffer: ByteBuffer): Boolean = {
    val bytes = buffer.array
    val shift = buffer.arrayOffset
    val end = shift + buffer.limit()
    var at = shift + buffer.position()
    while (at < end) {
      val lead = bytes(at) & 0xff
      if (lead < 0x80) {
        at += 1
        while (at <= end - 8 && (buffer.getLong(at - shift) & HighBits) == 0) at += 8
      } else {
        val length = if (lead < 0xe0) 2 else if (lead < 0xf0) 3 else 4
        if (lead < 0xc2 || lead > 0xf4 || length > end - at) return false
        // The range of the second byte rules out overlong forms, surrogates and code points past U+10FFFF.
        val second = bytes(at + 1) & 0xff
        val lowest = if (lead == 0xe0) 0xa0 else if (lead == 0xf0) 0x90 else 0x80
        val highest = if (lead == 0xed) 0x9f else if (lead == 0xf4) 0x8f else 0xbf
        if (second < lowest || second > highest) return false
        if (length > 2 && (bytes(at + 2) & 0xc0) != 0x80 || length > 3 && (bytes(at + 3) & 0xc0) != 0x80) return false
        at += length
      }
    }
    true
  }
}
