package io.github.sparkhf.hub.http

import java.io.IOException

/**
 * Thrown by a response handler to have the request made again.
 *
 * @param tries
 *   how many tries in all are worth making when this is the failure
 */
final class TryAgain(reason: String, val tries: Int = Tries.Most) extends IOException(reason)

object TryAgain {

  /** The Hub is at work on something else, which is waited out. */
  def busy(reason: String): TryAgain = new TryAgain(reason, Tries.Unlimited)
}
