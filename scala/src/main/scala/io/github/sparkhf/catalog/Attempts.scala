package io.github.sparkhf.catalog

import scala.util.control.NoStackTrace

/**
 * Ends an attempt at a statement that can succeed on the state that another writer has left.
 *
 * @param conflict
 *   what the user is told if no attempt is left
 */
private final class StartAgain(val conflict: Exception, val nextAttempt: () => Unit) extends Exception with NoStackTrace

/** Runs a statement until an attempt ends without [[StartAgain]]. */
private object Attempts {
  private val MaxAttempts = 5

  def run(attempt: () => Unit, attemptsLeft: Int = MaxAttempts): Unit =
    try attempt()
    catch {
      case again: StartAgain => if (attemptsLeft > 1) run(again.nextAttempt, attemptsLeft - 1) else throw again.conflict
    }
}
