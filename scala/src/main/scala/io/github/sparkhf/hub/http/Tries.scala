package io.github.sparkhf.hub.http

import java.util.concurrent.ThreadLocalRandom

/**
 * Decides how long each try of one request may be silent, how long to pause after it, and when to give up. It counts
 * only time spent waiting, so a long transfer does not use up the user's patience.
 */
private[hub] final class Tries(patience: Patience) {
  import Tries._

  private val totalMillis = patience.totalSeconds * 1000L
  private var failures, stalls, namedWaits = 0
  private var spentMillis, namedMillis = 0L

  def waitedSeconds: Long = (spentMillis + namedMillis) / 1000

  def millisLeft: Long = totalMillis - spentMillis

  /** A dead connection is replaced quickly. If its successors stall too, the Hub is slow, and they get ever longer. */
  def patienceMillis(firstMillis: Long): Long =
    math.min(firstMillis << (2 * math.min(stalls, 8)), math.max(millisLeft, 1000L))

  def spend(millis: Long): Unit = spentMillis += millis

  /** Starts afresh, because something was achieved. */
  def renew(): Unit = {
    failures = 0
    stalls = 0
    spentMillis = 0
  }

  /** Whether another try is due after one that was silent for so long. */
  def allowsAfterStall(silentMillis: Long): Boolean = {
    stalls += 1
    spend(silentMillis)
    millisLeft > 0
  }

  /** The pause before the next try, or nothing if `most` have failed or the time is up. */
  def pauseAfterFailure(most: Int): Option[Long] = {
    failures += 1
    if (failures >= most || millisLeft <= 0) None
    else {
      val pause = math.min(backOffMillis(failures - 1), millisLeft)
      spend(pause)
      Some(pause)
    }
  }

  /**
   * What to add to a wait that the Hub names, or nothing if it is not worth waiting. Such waits may outlast the usual
   * total, since a quota's window does, but not one that the user has set.
   */
  def pauseAfterNamedWait(asked: RateLimits.Wait): Option[Long] = {
    val pause = backOffMillis(if (asked.isQuota) 2 else namedWaits)
    val fitsTotal = namedMillis + asked.seconds * 1000 <= totalMillis
    // Others may spend each new window of a quota. Any other limit should lift when it says it will.
    val mayOverrun = patience.maxWaitSeconds.isEmpty && asked.seconds <= LongestNamedSeconds &&
      namedWaits < (if (asked.isQuota) MostQuotaWaits else MostOtherWaits)
    if (!fitsTotal && !mayOverrun) None
    else {
      namedWaits += 1
      namedMillis += asked.seconds * 1000 + pause
      failures = 0
      Some(pause)
    }
  }
}

private[hub] object Tries {

  /** The pauses between so many tries take about 35 seconds. Those of `huggingface_hub` take 23. */
  val Most: Int = 10

  /** As many as the total time allows. */
  val Unlimited: Int = Int.MaxValue

  private val MostQuotaWaits = 30
  private val MostOtherWaits = 5
  private val LongestNamedSeconds = 3700L
  private val PauseMillis = Vector(100L, 300L, 900L, 2700L, 6000L, 6000L, 6000L, 6000L, 6000L, 15000L)

  /** Spread, so that those who failed together do not return together. */
  def backOffMillis(failures: Int): Long = {
    val millis = PauseMillis(math.min(failures, PauseMillis.size - 1))
    ThreadLocalRandom.current().nextLong(millis * 3 / 4, millis * 5 / 4)
  }
}
