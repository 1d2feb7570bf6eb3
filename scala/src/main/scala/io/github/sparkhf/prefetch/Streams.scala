package io.github.sparkhf.prefetch

import java.io.EOFException
import java.io.IOException
import java.io.InputStream
import java.util.Arrays

import org.apache.commons.io.IOUtils

/** Exact reads from any stream, without the copies that ours can avoid. */
object Streams {

  /** The most that one value, or one buffer of values, may take. */
  val MaxBytes: Long = math.min(Int.MaxValue - 8L, Runtime.getRuntime.maxMemory / 2)

  private val TakenOnTrust = 16 << 20

  def length(bytes: Long): Int =
    if (bytes >= 0 && bytes <= MaxBytes) bytes.toInt
    else throw new IOException(s"it has a value of $bytes bytes, past the limit of 2 GiB or half the executor's memory")

  /** The count may be a false claim, so much is allocated only once an eighth of it has arrived. */
  def bytes(in: InputStream, count: Long): Array[Byte] = {
    val size = length(count)
    val start = if (size <= TakenOnTrust || size <= in.available()) Array.emptyByteArray else bytes(in, count / 8)
    val result = Arrays.copyOf(start, size)
    val missing = size - start.length
    if (IOUtils.read(in, result, start.length, missing) < missing) throw new EOFException("the data ends early")
    result
  }

  def slice(in: InputStream, count: Long): Slice = in match {
    case planned: RangeStream => planned.take(length(count))
    case _ => Slice(bytes(in, count), 0, count.toInt)
  }

  def skip(in: InputStream, count: Long): Unit = {
    val skipped = in match {
      case _: RangeStream | _: SparseStream => in.skip(count)
      case _ => IOUtils.skip(in, math.max(count, 0L))
    }
    if (skipped != count) throw new EOFException("the data ends early")
  }
}
