package io.github.sparkhf.prefetch

import java.io.InputStream

import org.apache.commons.io.IOUtils

import io.github.sparkhf.store.DataFile

/** A range that is fetched only where it is read, for files in which each header tells how far to skip to the next. */
final class SparseStream(input: PartInput, file: DataFile, range: ByteRange, firstWindow: Int = 0) extends InputStream {
  import SparseStream._

  private var window = Array.emptyByteArray
  private var windowStart, position = range.start

  /** All that follows the window, or the position if that is further, while it is wanted. */
  private var rest: Option[RangeStream] = None

  def isReadingAhead: Boolean = rest.nonEmpty

  /** For when little will be skipped from here on. */
  def readAhead(): Unit = if (rest.isEmpty)
    rest = Some(input.stream(file, ByteRange(math.max(position, windowStart + window.length), range.end)))

  def stopReadingAhead(): Unit = {
    rest.foreach(_.close())
    rest = None
  }

  override def read(): Int = {
    val one = new Array[Byte](1)
    if (read(one, 0, 1) < 0) -1 else one(0) & 0xff
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int =
    if (length == 0) 0
    else if (position == range.end) -1
    else {
      val pastWindow = position - (windowStart + window.length)
      def next(bytes: Int) = ByteRange(position, math.min(position + bytes, range.end))
      val count =
        if (pastWindow >= 0 && rest.nonEmpty) {
          rest.get.skip(rest.get.remaining - (range.end - position))
          rest.get.read(target, offset, length)
        } else if (pastWindow >= 0 && length > MaxWindow)
          IOUtils.read(input.stream(file, next(length)), target, offset, length)
        else {
          if (pastWindow >= 0) {
            // Reading straight on earns a larger window.
            val size =
              if (pastWindow < window.length) math.min(4 * window.length, MaxWindow)
              else math.max(MinWindow, if (window.isEmpty) firstWindow else 0)
            window = input.fetch(file, next(math.max(size, length)))
            windowStart = position
          }
          val copied = math.min(length, (windowStart + window.length - position).toInt)
          System.arraycopy(window, (position - windowStart).toInt, target, offset, copied)
          copied
        }
      position += count
      count
    }

  override def available(): Int = math.min(range.end - position, Int.MaxValue.toLong).toInt

  override def skip(count: Long): Long = {
    val skipped = math.max(0L, math.min(count, range.end - position))
    position += skipped
    skipped
  }
}

object SparseStream {

  /** Each skip costs a round trip, so shorter stretches are quicker to download with the rest. */
  val WorthSkippingBytes: Long = 2L << 20

  private val MinWindow = 32 << 10
  private val MaxWindow = 1 << 20
}
