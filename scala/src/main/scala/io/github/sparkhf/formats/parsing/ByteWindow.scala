package io.github.sparkhf.formats.parsing

import java.nio.ByteBuffer
import java.nio.ByteOrder.LITTLE_ENDIAN
import java.nio.CharBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays

import org.apache.commons.io.IOUtils

import io.github.sparkhf.errors.TextErrors

/**
 * A sliding view of valid UTF-8 that grows until a row fits, so that strings can point into it. A parser works from
 * `position`, and asks for more when its row runs into `limit`.
 */
final class ByteWindow(content: Content) {
  import ByteWindow._

  var bytes: Array[Byte] = new Array(InitialBytes)
  var position: Int = 0
  var limit: Int = 0
  var isAtEnd: Boolean = false

  /** The line at `position`, which the parser keeps up. */
  var line: Long = 1L

  private var words = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN)
  private var checked = 0
  private val decoder = UTF_8.newDecoder

  refill()
  if (content.isFromStart && bytes.startsWith(ByteOrderMark)) position = ByteOrderMark.length

  /** Of `position` in the content. */
  def offset: Long = content.count - (limit - position)

  /** Reads on, which moves the bytes. False if there are no more. */
  def refill(): Boolean = !isAtEnd && {
    val kept = limit - position
    if (kept > Content.MaxRowBytes)
      throw TextErrors.rowTooLong(
        content.at(line),
        Content.MaxRowBytes,
        "Check the file, and the options that end rows."
      )
    content.quota.awaitRoomFor(2L * kept)
    val old = bytes
    if (kept > bytes.length / 2 && bytes.length < MaxBytes) {
      bytes = new Array(if (2 * bytes.length < Content.MaxRowBytes) 2 * bytes.length else MaxBytes)
      words = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN)
    }
    System.arraycopy(old, position, bytes, 0, kept)
    checked -= position
    position = 0
    limit = kept + IOUtils.read(content, bytes, kept, bytes.length - kept)
    isAtEnd = limit < bytes.length
    check()
    limit > kept
  }

  /** A copy of what is in view. */
  def ahead: Array[Byte] = Arrays.copyOfRange(bytes, position, checked)

  /** The first index from `from` that holds one of the three, or `limit`. Tests eight bytes at a time. */
  def find(from: Int, a: Byte, b: Byte, c: Byte): Int = {
    def zeroBytes(word: Long): Long = (word - LowBits) & ~word & HighBits
    val as = (a & 0xff) * LowBits
    val bs = (b & 0xff) * LowBits
    val cs = (c & 0xff) * LowBits
    var at = from
    var found = 0L
    while (found == 0 && at <= limit - 8) {
      val word = words.getLong(at)
      found = zeroBytes(word ^ as) | zeroBytes(word ^ bs) | zeroBytes(word ^ cs)
      at += java.lang.Long.numberOfTrailingZeros(found) >> 3
    }
    while (at < limit && bytes(at) != a && bytes(at) != b && bytes(at) != c) at += 1
    math.min(at, limit)
  }

  private def check(): Unit = {
    val unchecked = ByteBuffer.wrap(bytes, checked, limit - checked)
    // In small steps, since the decoder is fastest up to the first letter outside ASCII.
    val scratch = new Array[Char](1024)
    var result = decoder.reset().decode(unchecked, CharBuffer.wrap(scratch), isAtEnd)
    while (result.isOverflow) result = decoder.decode(unchecked, CharBuffer.wrap(scratch), isAtEnd)
    checked = unchecked.position()
    if (result.isError)
      throw TextErrors.wrongEncoding(content.at(line + (0 until checked).count(bytes(_) == '\n')), UTF_8.name)
  }
}

private object ByteWindow {
  private val InitialBytes = 64 << 10
  private val MaxBytes = Content.MaxRowBytes + InitialBytes
  private val LowBits = 0x0101010101010101L
  private val HighBits = 0x8080808080808080L
  private val ByteOrderMark = Array(0xef, 0xbb, 0xbf).map(_.toByte)
}
