package io.github.sparkhf.hub.http

import java.io.IOException

import io.github.sparkhf.errors.HuggingFaceException

/**
 * The Hub refused a request, or kept failing it.
 *
 * @param code
 *   the `X-Error-Code`, such as `RepoNotFound`
 * @param reason
 *   the server's own words
 */
final class HubError(val status: Int, val code: Option[String], val reason: String, message: String)
    extends HuggingFaceException(message) {

  /** Whether the repo or bucket is missing, or hidden from the caller. Without a token, the Hub says so with a 401. */
  def meansNoRepo(hasToken: Boolean): Boolean =
    code.fold(status == 404 || status == 401 && !hasToken)(_ == "RepoNotFound")
}

/** A request that must not be repeated blindly may or may not have taken effect. */
final class OutcomeUnknown(message: String, val isStall: Boolean = false) extends HuggingFaceException(message)

/**
 * Thrown by a response handler to have the request made again.
 *
 * @param tries
 *   how many tries in all are worth making when this is the failure
 */
final class TryAgain(reason: String, val tries: Int = Int.MaxValue) extends IOException(reason)
