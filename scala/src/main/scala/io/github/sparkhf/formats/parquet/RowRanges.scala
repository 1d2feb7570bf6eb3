package io.github.sparkhf.formats.parquet

/** Rows of a row group: each range from its first row up to its end, in order and apart. */
private final case class RowRanges(ranges: Vector[(Long, Long)]) {
  def union(other: RowRanges): RowRanges = RowRanges.of(ranges ++ other.ranges)

  def intersect(other: RowRanges): RowRanges = complement.union(other.complement).complement

  lazy val size: Long = ranges.map { case (start, end) => end - start }.sum

  def overlaps(from: Long, until: Long): Boolean = ranges.exists { case (start, end) => start < until && from < end }

  private def complement: RowRanges = RowRanges.of((0L +: ranges.map(_._2)).zip(ranges.map(_._1) :+ Long.MaxValue))
}

private object RowRanges {
  def all(rows: Long): RowRanges = of(Seq((0L, rows)))

  def of(ranges: Seq[(Long, Long)]): RowRanges = RowRanges(
    ranges.filter(range => range._1 < range._2).sorted.foldLeft(Vector.empty[(Long, Long)]) {
      case (before :+ ((start, end)), (from, until)) if from <= end => before :+ ((start, math.max(end, until)))
      case (before, range) => before :+ range
    }
  )
}
