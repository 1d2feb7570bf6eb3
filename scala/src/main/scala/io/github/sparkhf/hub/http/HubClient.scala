package io.github.sparkhf.hub.http

import java.io.IOException
import java.util.concurrent.ConcurrentHashMap

import scala.annotation.tailrec

import com.fasterxml.jackson.databind.JsonNode
import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.hub.http.Setback._

/** Every request goes through here: the token, redirects, retries and rate limits. Cheap to make; thread-safe. */
final class HubClient(val access: HubAccess, val traffic: Traffic = new Traffic) {
  import HubClient._

  /** A request to a path of the Hub, which the caller has encoded. */
  def request(method: String, path: String, action: String): Request = Request(method, access.endpoint + path, action)

  /** For when uploaded work is at stake: it waits out server errors and broken connections as it does a busy Hub. */
  def persistent: HubClient = having(access.patience.copy(isPersistent = true))

  /** For requests that the caller can do without, which are not worth the user's whole patience. */
  def brief(seconds: Int): HubClient =
    having(access.patience.copy(maxWaitSeconds = Some(seconds.min(access.patience.totalSeconds)), isPersistent = false))

  def json(request: Request): JsonNode = send(request)(_.json)

  /** The items of a paged listing. Pages are fetched as they are reached. */
  def pages(first: Request): Iterator[JsonNode] = eachPage(first).flatMap(_.items)

  /** The same, page by page. */
  def eachPage(first: Request): Iterator[Page[JsonNode]] = {
    var next: Option[Request] = Some(first)
    Iterator.continually(next).takeWhile(_.nonEmpty).map { page =>
      try
        send(page.get) { response =>
          val items = response.json.items
          val link = response.header("Link").flatMap(NextLink.findFirstMatchIn).map(_.group(1))
          next = link.map(url => first.copy(url = access.viaEndpoint(Urls.resolve(response.url, url))))
          Page(items, isLast = next.isEmpty)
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
    val tries = new Tries(access.patience)
    @tailrec def attempt(current: Request): A = {
      val (progressBefore, start) = (progress, System.nanoTime())
      val patience = tries.patienceMillis(firstPatienceSeconds(current) * 1000L)
      tryOnce(current, patience, handle) match {
        case Right(result) => result
        case Left(setback) =>
          val needed = if (setback.isInstanceOf[Silence]) TimeScale.timeout(patience) * TrickleBytesPerMilli else 0L
          if (progress - progressBefore > needed) tries.renew()
          else waitAfter(setback, current, tries, math.min(TimeScale.timeoutSince(start), patience))
          traffic.retries.increment()
          attempt(request)
      }
    }
    attempt(request)
  }

  /** Sleeps, unless the task ends or the thread is interrupted first. */
  def pause(millis: Long): Unit = traffic.pause(TimeScale.pause(millis))

  /** Waits before another try, for longer the more have failed. */
  def backOff(failures: Int): Unit = pause(Tries.backOffMillis(failures))

  private def having(patience: Patience) = new HubClient(access.copy(patience = patience), traffic)

  private def firstPatienceSeconds(request: Request): Int = request.kind match {
    case Request.Call => math.max(request.patienceSeconds, access.patience.metadataSeconds)
    case Request.Download => math.max(request.patienceSeconds, access.patience.downloadSeconds)
    case Request.Upload => request.patienceSeconds
  }

  /** Returns when the next try is due, or throws if none is. */
  private def waitAfter(setback: Setback, request: Request, tries: Tries, tookMillis: Long): Unit = {
    val (askedMillis, pauseMillis) = setback match {
      case RateLimited(_, asked) => (asked.seconds * 1000, tries.pauseAfterNamedWait(asked))
      case Silence(_, millis) => (0L, if (tries.allowsAfterStall(millis) && request.maxTries > 1) Some(0L) else None)
      case Failed(_, most, retryAfterSeconds) =>
        val asked = math.max(math.min(retryAfterSeconds * 1000, tries.millisLeft - tookMillis - 1000), 0L)
        tries.spend(tookMillis + asked)
        (asked, tries.pauseAfterFailure(math.min(most, request.maxTries)))
    }
    if (pauseMillis.isEmpty) throw setback.error
    WaitLog(request.action, tries.waitedSeconds, HubErrors.inBrief(setback.error))
    traffic.pause(askedMillis)
    pause(pauseMillis.get)
  }

  private def tryOnce[A](request: Request, patience: Long, handle: Response => A): Either[Setback, A] = {
    def exchange(patienceMillis: () => Long) = follow(request, patienceMillis, MaxRedirects) { response =>
      if (response.status < 300 || response.isRedirect || request.accept(response.status)) Right(handle(response))
      else Left(Setback.of(request, response, access))
    }
    try
      request.body match {
        case Some(body) if request.kind == Request.Upload =>
          val link = Uplink.shared
          link.carry(body.getContentLength, traffic)(exchange(() => patience + link.backlogMillis))(_.isRight)
        case _ => exchange(() => patience)
      }
    catch { case failure: IOException => Left(Setback.of(request, failure, access)) }
  }

  @tailrec private def follow[A](request: Request, patience: () => Long, hopsLeft: Int)(handle: Response => A): A = {
    val outcome: Either[String, A] = RoundTrip.run(withCommonHeaders(request), patience, traffic) { response =>
      note(response)
      response.redirectTarget match {
        case Some(url) if request.follows(url) => Left(url)
        case _ => Right(handle(response))
      }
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
    val token = if (request.sendToken && access.isHub(request.url)) access.token else None
    val common = Map("User-Agent" -> UserAgent, "Accept-Encoding" -> "identity")
    request.copy(headers =
      common ++ token.map(secret => "Authorization" -> s"Bearer ${secret.value}") ++ request.headers
    )
  }

  private def note(response: Response): Unit =
    for (warning <- response.header("X-HF-Warning") if warnedTopics.add(warning.takeWhile(_ != ';'))) log.warn(warning)
}

object HubClient {
  private val log = LoggerFactory.getLogger(classOf[HubClient])

  /** A connection that crawls below this rate would renew its tries for hours. */
  private val TrickleBytesPerMilli = 2L
  private val MaxRedirects = 20
  private val NextLink = """<([^<>]*)>\s*;\s*rel="?next"?""".r

  private val UserAgent = {
    val version = Option(classOf[HubClient].getPackage.getImplementationVersion).getOrElse("dev")
    s"spark-huggingface/$version; java/${sys.props("java.version")}"
  }

  private val warnedTopics = ConcurrentHashMap.newKeySet[String]()
}
