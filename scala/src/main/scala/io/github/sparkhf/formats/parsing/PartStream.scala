package io.github.sparkhf.formats.parsing

import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.RangeStream
import io.github.sparkhf.store.DataFile

/**
 * Finds a place between rows from anywhere in a file, a byte at a time. Begun later, it must never find an earlier
 * place.
 */
trait Boundary {
  def initial: Int = 0

  /** The next state, or [[Boundary.Found]]. */
  def step(state: Int, byte: Byte): Int

  /** Whether the byte that settles it opens the next row, as opposed to ending the last. */
  def isBeforeByte: Boolean = false
}

object Boundary {
  final val Found = -1

  val Line: Boundary = (_, byte) => if (byte == '\n') Found else 0

  /** The first empty line after text. */
  val EmptyLine: Boundary = (state, byte) =>
    if (byte != '\n' && byte != '\r') 1 else if (byte == '\r' || state == 0) 0 else if (state == 1) 2 else Found
}

/**
 * A file from `start` to its end. Only `first` bytes are planned, then `next`, then ever more.
 *
 * @param isReadToEnd
 *   once this holds, all the rest is planned at once
 */
private final class OpenEndedStream(
    input: PartInput,
    file: DataFile,
    start: Long,
    first: Long,
    private var next: Long,
    isReadToEnd: () => Boolean = () => false
) extends ArrayInput {
  private var planned = start
  private var current = plan(first)
  private var rest = Option.empty[RangeStream]

  override def read(target: Array[Byte], offset: Int, length: Int): Int = {
    if (planned < file.size && isReadToEnd()) rest = Some(plan(file.size))
    if (current.remaining == 0 && rest.nonEmpty) current = rest.get
    else if (current.remaining == 0 && planned < file.size) {
      current = plan(next)
      next = math.min(3 * next, 256L << 20)
    }
    current.read(target, offset, length)
  }

  override def close(): Unit = {
    current.close()
    rest.foreach(_.close())
  }

  private def plan(length: Long) = {
    val range = ByteRange(planned, planned + math.min(length, file.size - planned))
    planned = range.end
    input.stream(file, range)
  }
}

/** The rows of a part: from the first boundary found from its start, up to the first found from its end. */
private final class PartStream(input: PartInput, part: FilePart, boundary: Boundary) extends ArrayInput {
  import PartStream._

  private val stored = new OpenEndedStream(input, part.file, part.start, part.end - part.start + Overrun, 4 * Overrun)
  private var position = part.start
  private var opening = if (part.start == 0) Boundary.Found else boundary.initial
  private var closing = boundary.initial

  /** The offset of the first row, once it is found. */
  var start: Long = 0L

  override def read(target: Array[Byte], offset: Int, length: Int): Int = {
    var count = 0
    while (count == 0 && length > 0) {
      count = if (closing == Boundary.Found) -1 else stored.read(target, offset, length)
      if (count > 0) count = keepOwn(target, offset, count)
    }
    count
  }

  override def close(): Unit = stored.close()

  /** Moves the bytes that belong to the part to the front, and counts them. */
  private def keepOwn(bytes: Array[Byte], offset: Int, count: Int): Int = {
    val after = if (boundary.isBeforeByte) 0 else 1
    val ownCount = math.max(0L, math.min(part.end - position, count.toLong)).toInt
    var from = if (opening == Boundary.Found) 0 else count
    var until = count
    var at = if (opening == Boundary.Found) ownCount else 0
    while (at < count && closing != Boundary.Found) {
      if (at >= ownCount) closing = boundary.step(closing, bytes(offset + at))
      if (opening != Boundary.Found) {
        opening = boundary.step(opening, bytes(offset + at))
        // Two searches in one state find the same place, so the part has no row.
        if (at >= ownCount && opening == closing) closing = Boundary.Found
        else if (opening == Boundary.Found) { from = at + after; start = position + from }
      }
      if (closing == Boundary.Found) until = at + after
      at += 1
    }
    position += count
    val kept = math.max(0, until - from)
    if (from > 0) System.arraycopy(bytes, offset + from, bytes, offset, kept)
    kept
  }
}

private object PartStream {

  /** The last row of a part usually ends within so many bytes of the next. */
  private val Overrun = 64L << 10
}
