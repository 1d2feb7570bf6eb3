package io.github.sparkhf.archive

import java.io.EOFException
import java.io.InputStream

/**
 * Counts the bytes of a stream, and shows the count to `check` after each read.
 *
 * @param limit
 *   it ends after so many bytes
 * @param expected
 *   to end with fewer is an error
 */
private final class Metered(in: InputStream, check: Long => Unit, limit: Long = Long.MaxValue, expected: Long = 0L)
    extends InputStream {
  var count: Long = 0L

  override def read(): Int = {
    val byte = if (count == limit) -1 else in.read()
    counted(if (byte < 0) -1 else 1)
    byte
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int =
    if (length == 0) 0
    else counted(if (count == limit) -1 else in.read(target, offset, math.min(length.toLong, limit - count).toInt))

  override def close(): Unit = in.close()

  private def counted(bytes: Int): Int = {
    if (bytes < 0 && count < expected) throw new EOFException("the data ends early")
    count += math.max(bytes, 0)
    check(count)
    bytes
  }
}
