package io.github.sparkhf.common

import java.io.ByteArrayOutputStream
import java.nio.ByteBuffer
import java.nio.CharBuffer
import java.nio.charset.StandardCharsets.UTF_8

/**
 * UTF-8 for text that must be written back as it was read. A byte that is not UTF-8 becomes a lone surrogate, as with
 * Python's `surrogateescape`.
 */
object LosslessText {
  private val FirstStandIn = 0xdc00

  def decode(bytes: Array[Byte]): String = {
    val decoder = UTF_8.newDecoder()
    val in = ByteBuffer.wrap(bytes)
    val out = CharBuffer.allocate(bytes.length)
    while (decoder.decode(in, out, true).isError) out.put((FirstStandIn + (in.get() & 0xff)).toChar)
    new String(out.array, 0, out.position())
  }

  def encode(text: String): Array[Byte] = {
    val out = new ByteArrayOutputStream(text.length)
    text.codePoints.forEach { code =>
      if (isStandIn(code)) out.write(code - FirstStandIn)
      else out.write(new String(Character.toChars(code)).getBytes(UTF_8))
    }
    out.toByteArray
  }

  /** The text for a parser, with as many code points: each stray byte is taken for Latin-1, if that prints. */
  def readable(text: String): String = {
    val codes = text.codePoints.toArray.map { code =>
      if (!isStandIn(code)) code else if (code - FirstStandIn >= 0xa0) code - FirstStandIn else 0xfffd
    }
    new String(codes, 0, codes.length)
  }

  private def isStandIn(code: Int): Boolean = code >= FirstStandIn + 0x80 && code <= FirstStandIn + 0xff
}
