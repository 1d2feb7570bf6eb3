package io.github.sparkhf.prefetch

import java.util.concurrent.TimeUnit

/**
 * How many bytes of large blocks a task has under way at once. Where each connection is slow, more of them bring the
 * bytes sooner. Where the whole link is full, they only delay the block that the decoder waits for. So the allowance
 * grows while blocks arrive about as fast as the first ones did, and shrinks when they slow down. Not thread-safe.
 *
 * @param smallBytes
 *   blocks up to this size are never held back, since their time goes into latency
 */
private final class Pace(smallBytes: Int, leastBytes: Long, mostBytes: Long) {
  import Pace._

  private var allowance = leastBytes
  private var underWay = 0L
  private var firstNanosPerByte = Vector.empty[Double]

  def hasRoomFor(length: Int): Boolean = length <= smallBytes || underWay < allowance

  def started(length: Int): Unit = if (length > smallBytes) underWay += length

  def finished(length: Int, nanos: Long): Unit = if (length > smallBytes) {
    underWay -= length
    if (nanos >= LeastDownloadNanos) adjust(length, nanos.toDouble / length)
  }

  private def adjust(length: Int, nanosPerByte: Double): Unit = {
    if (firstNanosPerByte.size < FirstBlocks) firstNanosPerByte :+= nanosPerByte
    val usual = firstNanosPerByte.sum / firstNanosPerByte.size
    if (nanosPerByte <= MaxSlowdown * usual) allowance = math.min(mostBytes, allowance + length)
    else allowance = math.max(leastBytes, allowance - length)
  }
}

private object Pace {
  private val FirstBlocks = 4
  private val MaxSlowdown = 1.2

  /** A block that comes sooner was in the download cache, and says nothing about the link. */
  private val LeastDownloadNanos = TimeUnit.MILLISECONDS.toNanos(20)
}
