package io.github.sparkhf.prefetch

import java.io.EOFException
import java.io.InputStream
import java.nio.ByteBuffer
import java.nio.ByteOrder

/** Part of an array, not copied. */
final case class Slice(bytes: Array[Byte], offset: Int, length: Int) {
  def end: Int = offset + length

  def littleEndian: ByteBuffer = ByteBuffer.wrap(bytes, offset, length).slice().order(ByteOrder.LITTLE_ENDIAN)

  def drop(count: Int): Slice = {
    if (count < 0 || count > length) throw new EOFException("the data ends early")
    Slice(bytes, offset + count, length - count)
  }

  def take(count: Int): Slice = Slice(bytes, offset, length - drop(count).length)
}

/** A stretch of a stream that lies in one block. */
private[prefetch] final class BlockSpan(val length: Int, val load: () => Slice, val release: () => Unit)

/** Planned bytes, read once from start to end. Each block is freed as the stream passes it. */
final class RangeStream private[prefetch] (pieces: IndexedSeq[BlockSpan]) extends InputStream {
  private var index = 0
  private var current: Slice = _
  private var position = 0
  private var left = pieces.foldLeft(0L)(_ + _.length)

  def remaining: Long = left

  override def available(): Int = math.min(left, Int.MaxValue.toLong).toInt

  override def read(): Int = if (left == 0) -1
  else {
    val value = loaded.bytes(current.offset + position) & 0xff
    advance(1)
    value
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int = if (length == 0) 0
  else if (left == 0) -1
  else {
    val count = math.min(length, loaded.length - position)
    System.arraycopy(current.bytes, current.offset + position, target, offset, count)
    advance(count)
    count
  }

  /** Exactly the next bytes; they are copied only if they span blocks. */
  def take(length: Int): Slice = {
    if (length < 0 || length > left) throw new EOFException("the data ends early")
    if (length > 0 && length <= loaded.length - position) {
      val slice = Slice(current.bytes, current.offset + position, length)
      advance(length)
      slice
    } else {
      val bytes = new Array[Byte](length)
      var filled = 0
      while (filled < length) filled += read(bytes, filled, length - filled)
      Slice(bytes, 0, length)
    }
  }

  /** Blocks that are skipped whole are not waited for. */
  override def skip(count: Long): Long = {
    val skipped = math.max(0L, math.min(count, left))
    val target = left - skipped
    while (left > target) advance(math.min(left - target, (pieces(index).length - position).toLong).toInt)
    skipped
  }

  override def close(): Unit = skip(left)

  private def loaded: Slice = {
    if (current == null) current = pieces(index).load()
    current
  }

  private def advance(count: Int): Unit = {
    position += count
    left -= count
    if (position == pieces(index).length) {
      pieces(index).release()
      index += 1
      position = 0
      current = null
    }
  }
}
