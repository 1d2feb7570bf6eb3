package io.github.sparkhf.hub.http

import java.io.IOException
import java.net.ConnectException
import java.net.NoRouteToHostException
import java.net.UnknownHostException
import java.security.cert.CertificateException
import javax.net.ssl.SSLPeerUnverifiedException

import org.apache.http.conn.ConnectTimeoutException

import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.errors.HuggingFaceException

/** A failed try that another may mend. `error` is thrown if none does. */
private[http] sealed trait Setback {
  def error: HuggingFaceException
}

/** Sorts failures. One that is final, or after which a change may have been made, is thrown. */
private[http] object Setback {
  final case class RateLimited(error: HuggingFaceException, asked: RateLimits.Wait) extends Setback

  final case class Silence(error: HuggingFaceException, millis: Long) extends Setback

  /** @param tries how many in all are worth making */
  final case class Failed(error: HuggingFaceException, tries: Int, retryAfterSeconds: Long = 0) extends Setback

  private val PassingStatuses = Set(408, 429, 500, 502, 503, 504)

  def of(request: Request, response: Response, access: HubAccess): Setback = {
    val error = Refusals.error(request, response, access)
    if (!PassingStatuses(response.status) || error.isLimit) throw error
    if (response.status == 429) rateLimited(response, error)
    else if (request.idempotent) Failed(error, usualTries(access), RateLimits.retryAfter(response).getOrElse(0L))
    else throw HubErrors.outcomeUnknown(error)
  }

  def of(request: Request, failure: IOException, access: HubAccess): Setback = {
    val action = request.action
    val cause = Urls.withoutQueries(Option(failure.getMessage).getOrElse(failure.getClass.getSimpleName))
    def afterSending(setback: Setback) =
      if (request.idempotent) setback else throw HubErrors.outcomeUnknown(setback.error)

    failure match {
      case again: TryAgain => Failed(HubErrors.failed(action, cause), again.tries)
      case _ if isUntrusted(failure) => throw HubErrors.untrusted(action, cause)
      case _: UnknownHostException => Failed(HubErrors.unknownHost(action, cause), Tries.Most)
      // Each of these has taken its time, and a Hub that cannot be reached must be reported within a minute.
      case _: ConnectTimeoutException => Failed(HubErrors.unreachable(action, cause), tries = 3)
      case _: ConnectException | _: NoRouteToHostException => Failed(HubErrors.unreachable(action, cause), Tries.Most)
      case stall: Stalled => afterSending(Silence(HubErrors.stalled(action), stall.silentMillis))
      case _ => afterSending(Failed(HubErrors.connectionBroke(action, cause), usualTries(access)))
    }
  }

  def usualTries(access: HubAccess): Int = if (access.patience.isPersistent) Tries.Unlimited else Tries.Most

  private def rateLimited(response: Response, error: HubError): Setback =
    RateLimits.requestedWait(response, error.reason) match {
      case Some(asked) => RateLimited(error, asked)
      case None => Failed(error, Tries.Unlimited)
    }

  private def isUntrusted(failure: Throwable): Boolean = failure match {
    case null => false
    case _: CertificateException | _: SSLPeerUnverifiedException => true
    case other => isUntrusted(other.getCause)
  }
}
