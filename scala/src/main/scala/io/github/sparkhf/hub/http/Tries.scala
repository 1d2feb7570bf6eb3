package io.github.sparkhf.hub.http

/**
 * Counts one request's failures in a row, so that a lasting one ends within a minute. Time runs from the first failure:
 * a long upload, or a wait for the rate limit, must not use it up.
 */
private[http] final class Tries(nowMillis: () => Long = () => System.nanoTime() / 1000000) {
  import Tries._

  private var count = 0
  private var deadline = 0L

  def failures: Int = count

  def millisLeft: Long = deadline - nowMillis()

  def renew(): Unit = count = 0

  /** Counts a failure, and tells whether another try is due. */
  def allowAnother(most: Int, isStall: Boolean): Boolean = {
    if (count == 0) deadline = nowMillis() + WindowMillis
    count += 1
    count < math.min(most, Most) && (millisLeft > 0 || !isStall && count < Fewest)
  }
}

private[http] object Tries {
  val Most: Int = 10

  /** For a request that is slow because it moves much. */
  private val Fewest = 5
  private val WindowMillis = 30000L
}
