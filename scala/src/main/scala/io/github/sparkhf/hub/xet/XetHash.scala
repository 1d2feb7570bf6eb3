package io.github.sparkhf.hub.xet

import java.nio.ByteBuffer

/** 256 bits as four little-endian words, which is also how Xet spells them in hex. */
private[xet] final case class XetHash(w0: Long, w1: Long, w2: Long, w3: Long) {
  def hex: String = {
    val text = new java.lang.StringBuilder(2 * XetHash.Size)
    for (word <- Array(w0, w1, w2, w3)) {
      val digits = java.lang.Long.toHexString(word)
      text.append("0000000000000000", digits.length, 16).append(digits)
    }
    text.toString
  }

  def writeTo(buffer: ByteBuffer): ByteBuffer = buffer.putLong(w0).putLong(w1).putLong(w2).putLong(w3)

  /** The hash of this hash. */
  def keyed(key: XetHash): XetHash = Blake3.hash(key, writeTo(LittleEndian.allocate(XetHash.Size)).array)

  /** The server indexes one chunk in 1,024 for deduplication, besides the first of each file. */
  def isIndexed: Boolean = (w3 & 1023) == 0

  override def hashCode: Int = w0.toInt
}

private[xet] object XetHash {
  val Size: Int = 32
  val Zero: XetHash = XetHash(0, 0, 0, 0)

  def read(buffer: ByteBuffer, at: Int): XetHash =
    XetHash(buffer.getLong(at), buffer.getLong(at + 8), buffer.getLong(at + 16), buffer.getLong(at + 24))

  def parse(hex: String): XetHash = {
    val words = hex.grouped(16).map(java.lang.Long.parseUnsignedLong(_, 16)).toVector
    XetHash(words(0), words(1), words(2), words(3))
  }
}
