package io.github.sparkhf.hub.http

import java.io.IOException
import java.net.ConnectException
import java.net.SocketTimeoutException
import java.net.UnknownHostException
import java.security.cert.CertificateException
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.ThreadLocalRandom
import javax.net.ssl.SSLPeerUnverifiedException

import scala.annotation.tailrec

import com.fasterxml.jackson.databind.JsonNode
import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.errors.HuggingFaceException

/** Every request goes through here: the token, redirects, retries and rate limits. Cheap to make; thread-safe. */
final class HubClient(val access: HubAccess, val traffic: Traffic = new Traffic) {
  import HubClient._

  /** A request to a path of the Hub, which the caller has encoded. */
  def request(method: String, path: String, action: String): Request = Request(method, access.endpoint + path, action)

  def json(request: Request): JsonNode = send(request)(_.json)

  /** The items of a paged listing. Pages are fetched as they are reached. */
  def pages(first: Request): Iterator[JsonNode] = {
    var next: Option[Request] = Some(first)
    Iterator.continually(next).takeWhile(_.nonEmpty).flatMap { page =>
      try
        send(page.get) { response =>
          val items = response.json.items
          val link = response.header("Link").flatMap(NextLink.findFirstMatchIn).map(_.group(1))
          next = link.map(url => first.copy(url = access.viaEndpoint(Urls.resolve(response.url, url))))
          items
        }
      catch {
        // Callers take a 404 to mean that there is nothing to list, which only the first page can say.
        case error: HubError if error.status == 404 && (page.get ne first) =>
          throw HubErrors.listingBrokeOff(error)
      }
    }
  }

  /**
   * Sends until the handler returns. The request is built anew for each try, so it can carry a renewed token or resume
   * at an offset. An `IOException` from the handler, such as [[TryAgain]], asks for another try.
   *
   * @param progress
   *   any count that grows when a failed try still achieved something, which renews the tries
   */
  def send[A](request: => Request, progress: => Long = 0L)(handle: Response => A): A = {
    val tries = new Tries
    var waitedSeconds = 0L
    @tailrec def attempt(waits: Int): A = {
      val (current, before) = (request, progress)
      val patience = patienceMillis(current.patienceSeconds * math.min(1 + tries.failures / 2, 3))
      tryOnce(current, patience, handle) match {
        case Right(result) => result
        case Left(RateLimited(error, RateLimits.Wait(seconds, isQuota))) =>
          // Others may spend each new window of a quota. Any other limit should lift when it says it will.
          val isInVain = !isQuota && waits >= MaxOtherWaits && waitedSeconds + seconds > MaxOtherSeconds
          if (isInVain || waits >= MaxWaits || seconds > MaxWaitSeconds) throw error
          waitedSeconds += seconds
          if (seconds >= 5) log.warn(s"The Hub asks to wait $seconds s before we ${current.action}. Waiting.")
          pause(seconds * 1000 + jitter(if (seconds >= 5) 1000 else 100))
          tries.renew()
          attempt(waits + 1)
        case Left(failed: Failed) if progress - before > (if (failed.isStall) patience * TrickleBytesPerMilli else 0) =>
          pause(0)
          tries.renew()
          attempt(waits)
        case Left(failed: Failed) =>
          if (!tries.allowAnother(math.min(failed.tries, current.maxTries), failed.isStall)) throw failed.error
          log.info(s"${failed.error.getMessage} Trying again.")
          traffic.pause(math.min(failed.retryAfterSeconds * 1000, tries.millisLeft))
          backOff(tries.failures - 1)
          attempt(waits)
      }
    }
    attempt(0)
  }

  /** Waits before another try, for longer the more have failed. */
  def backOff(failures: Int): Unit = pause(
    scaled(jitter(PauseMillis.lift(failures).getOrElse(PauseMillis.last)), PauseScale)
  )

  private def pause(millis: Long): Unit = {
    traffic.pause(millis)
    traffic.retries.increment()
  }

  private def tryOnce[A](request: Request, patience: Long, handle: Response => A): Either[Setback, A] =
    try
      follow(request, patience, MaxRedirects) { response =>
        if (response.status < 300 || response.isRedirect || request.accept(response.status)) Right(handle(response))
        else Left(setback(request, response))
      }
    catch { case failure: IOException => Left(setback(request, failure)) }

  @tailrec private def follow[A](request: Request, patience: Long, hopsLeft: Int)(handle: Response => A): A = {
    val outcome = RoundTrip.run(withCommonHeaders(request), patience, traffic) { response =>
      note(response)
      val location = response.header("Location").filter(_ => response.isRedirect).map(Urls.resolve(response.url, _))
      location.filter(request.follows).toLeft(handle(response))
    }
    outcome match {
      case Right(result) => result
      case Left(_) if hopsLeft == 0 => throw HubErrors.failed(request.action, "a redirect loop")
      case Left(url) =>
        val sameOrigin = Urls.origin(url) == Urls.origin(request.url)
        val headers = if (sameOrigin) request.headers else request.headers - "Authorization"
        follow(request.copy(url = url, headers = headers), patience, hopsLeft - 1)(handle)
    }
  }

  private def withCommonHeaders(request: Request): Request = {
    val token = access.token.filter(_ => request.sendToken && access.isHub(request.url))
    val common = Map("User-Agent" -> UserAgent, "Accept-Encoding" -> "identity")
    request.copy(headers =
      common ++ token.map(secret => "Authorization" -> s"Bearer ${secret.value}") ++ request.headers
    )
  }

  private def note(response: Response): Unit =
    for (warning <- response.header("X-HF-Warning") if warnedTopics.add(warning.takeWhile(_ != ';'))) log.warn(warning)

  private def setback(request: Request, response: Response): Setback = {
    val error = Refusals.error(request, response, access)
    if (!PassingStatuses(response.status)) throw error
    if (!request.idempotent && response.status != 429) throw HubErrors.outcomeUnknown(error)
    val wait = if (response.status == 429) RateLimits.requestedWait(response, error.reason) else None
    wait.fold[Setback](Failed(error, retryAfterSeconds = RateLimits.retryAfter(response).getOrElse(0L)))(
      RateLimited(error, _)
    )
  }

  private def setback(request: Request, failure: IOException): Setback = {
    val untrusted = Iterator.iterate[Throwable](failure)(_.getCause).takeWhile(_ != null).exists {
      case _: CertificateException | _: SSLPeerUnverifiedException => true
      case _ => false
    }
    val cause = Urls.withoutQueries(Option(failure.getMessage).getOrElse(failure.getClass.getSimpleName))
    val (tries, error) = failure match {
      case again: TryAgain => (again.tries, HubErrors.failed(request.action, cause))
      case _ if untrusted => (1, HubErrors.untrusted(request.action, cause))
      case _: UnknownHostException => (4, HubErrors.unknownHost(request.action, cause))
      case _: ConnectException => (7, HubErrors.unreachable(request.action, cause))
      case _ => (Tries.Most, HubErrors.connectionBroke(request.action, cause))
    }
    val neverSent = untrusted || failure.isInstanceOf[UnknownHostException] || failure.isInstanceOf[ConnectException]
    val isStall = failure.isInstanceOf[SocketTimeoutException]
    if (!request.idempotent && !neverSent && !failure.isInstanceOf[TryAgain]) throw HubErrors.outcomeUnknown(error)
    Failed(error, tries, isStall)
  }
}

object HubClient {
  private val log = LoggerFactory.getLogger(classOf[HubClient])

  private val MaxWaits = 30
  private val MaxWaitSeconds = 3700L
  private val MaxOtherWaits = 3
  private val MaxOtherSeconds = 45L
  private val PauseMillis = Vector(100L, 300L, 900L, 2700L, 6000L)

  /** A connection that crawls below this rate would renew its tries for hours. */
  private val TrickleBytesPerMilli = 2L
  private val MaxRedirects = 20
  private val PassingStatuses = Set(408, 429, 500, 502, 503, 504)
  private val NextLink = """<([^<>]*)>\s*;\s*rel="?next"?""".r

  // Factors on the pauses between tries and on the patience with a stall, so that fault tests need not wait.
  private val PauseScale = "sparkhf.pauseScale"
  private val TimeoutScale = "sparkhf.timeoutScale"

  private val UserAgent = {
    val version = Option(classOf[HubClient].getPackage.getImplementationVersion).getOrElse("dev")
    s"spark-huggingface/$version; java/${sys.props("java.version")}"
  }

  private val warnedTopics = ConcurrentHashMap.newKeySet[String]()

  /** A failure that may pass. */
  private sealed trait Setback

  private final case class RateLimited(error: HuggingFaceException, asked: RateLimits.Wait) extends Setback

  private final case class Failed(
      error: HuggingFaceException,
      tries: Int = Tries.Most,
      isStall: Boolean = false,
      retryAfterSeconds: Long = 0
  ) extends Setback

  def patienceMillis(seconds: Int): Long = scaled(seconds * 1000L, TimeoutScale)

  private def jitter(millis: Long): Long = millis / 2 + ThreadLocalRandom.current().nextLong(millis / 2 + 1)

  private def scaled(millis: Long, property: String): Long =
    sys.props.get(property).fold(millis)(factor => (millis * factor.toDouble).toLong)
}
