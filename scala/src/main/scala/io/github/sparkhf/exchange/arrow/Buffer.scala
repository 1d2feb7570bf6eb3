package io.github.sparkhf.exchange.arrow

import java.nio.ByteBuffer
import java.nio.ByteOrder

import io.github.sparkhf.types.Misfit

/** One of an Arrow array's buffers. It grows as needed, and is reused for the next batch. */
private final class Buffer {
  private var bytes = Buffer.allocate(64)

  def size: Int = bytes.position()

  def array: Array[Byte] = bytes.array

  def clear(): Unit = bytes.clear()

  /** The place for so many more bytes. */
  def room(length: Int): ByteBuffer = {
    if (bytes.remaining < length) {
      val needed = size.toLong + length
      if (needed > Buffer.MaxSize) throw new Misfit("one row holds more than 2 GB of it")
      bytes = Buffer.allocate(math.min(needed + needed / 2, Buffer.MaxSize).toInt).put(array, 0, size)
    }
    bytes
  }

  /** The low `width` bytes of the number. */
  def put(number: Long, width: Int): Unit = width match {
    case 8 => room(8).putLong(number)
    case 4 => room(4).putInt(number.toInt)
    case 2 => room(2).putShort(number.toShort)
    case _ => room(1).put(number.toByte)
  }
}

private object Buffer {
  private val MaxSize = Int.MaxValue - 16L

  def allocate(size: Int): ByteBuffer = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN)
}
