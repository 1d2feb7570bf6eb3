package io.github.sparkhf.prefetch

import scala.collection.mutable.ArrayBuffer

/** The bytes from `start` up to but not including `end`. */
final case class ByteRange(start: Long, end: Long) {
  def length: Long = end - start

  def contains(other: ByteRange): Boolean = start <= other.start && other.end <= end

  def cut(maxBytes: Int): Seq[ByteRange] =
    (start until end by maxBytes.toLong).map(from => ByteRange(from, math.min(from + maxBytes, end)))
}

object ByteRange {

  /** A gap this small costs less than the headers of another request. */
  private[prefetch] val FreeGapBytes = 1024L

  /** Gaps may add one part in this many to the bytes that are needed. */
  private val GapShare = 16

  /** The requests that cover the ranges, in file order: near ranges joined, long ones cut at `maxBytes`. */
  def requests(ranges: Seq[ByteRange], maxBytes: Int): Vector[ByteRange] = {
    val joined = ArrayBuffer.empty[ByteRange]
    var previous = 0L
    for (range <- ranges.filter(_.length > 0).sortBy(_.start)) {
      val worthwhile =
        math.min(math.max(FreeGapBytes, math.min(previous, range.length) / GapShare), maxBytes / GapShare)
      joined.lastOption.filter(range.start - _.end <= worthwhile) match {
        case Some(last) => joined(joined.size - 1) = ByteRange(last.start, math.max(last.end, range.end))
        case None => joined += range
      }
      previous = range.length
    }
    joined.toVector.flatMap(_.cut(maxBytes))
  }
}
