package io.github.sparkhf.formats.parquet

/** What a task's latest row groups showed of its filter. */
private final class Selectivity {
  import Selectivity._

  private var recent = Vector.empty[(Double, Long)]

  /** How many more row groups it may take to tell whether the filter is dense. */
  def groupsToSee: Int =
    if (recent.isEmpty) 1 else if (needsMostBytes) math.max(0L, TellingMatches - matchCount).toInt else 0

  /** Whether nearly all bytes are needed, so that to test rows first would only add requests. */
  def isDense: Boolean = matchCount >= TellingMatches && needsMostBytes

  /**
   * @param byteShare
   *   how much of a row group had to be fetched
   * @param groups
   *   how many it stands for
   */
  def record(byteShare: Double, matches: Long, groups: Int): Unit =
    recent = (recent ++ Vector.fill(math.min(groups, Remembered))((byteShare, matches))).takeRight(Remembered)

  private def matchCount: Long = recent.map(_._2).sum

  private def needsMostBytes: Boolean = recent.map(_._1).sum >= DenseShare * recent.size
}

private object Selectivity {
  val DenseShare: Double = 0.9

  /** Fewer may be chance. */
  val TellingMatches: Long = 4L

  private val Remembered = 16
}
