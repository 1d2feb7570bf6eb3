package io.github.sparkhf.formats.parquet

/** What a task's latest row groups showed of its filter. */
private final class Selectivity {
  import Selectivity._

  private var recent = Vector.empty[(Double, Long)]

  def isKnown: Boolean = recent.nonEmpty

  /** Whether nearly all bytes are needed, so that to test rows first would only add requests. */
  def isDense: Boolean = recent.map(_._2).sum >= TellingMatches && recent.map(_._1).sum >= DenseShare * recent.size

  /**
   * @param byteShare
   *   how much of a row group had to be fetched
   * @param groups
   *   how many it stands for
   */
  def record(byteShare: Double, matches: Long, groups: Int): Unit =
    recent = (recent ++ Vector.fill(math.min(groups, Remembered))((byteShare, matches))).takeRight(Remembered)
}

private object Selectivity {
  val DenseShare: Double = 0.9

  /** Fewer may be chance. */
  val TellingMatches: Long = 4L

  private val Remembered = 16
}
