package io.github.sparkhf.store

import java.util.UUID
import java.util.concurrent.Future
import java.util.concurrent.atomic.AtomicLong

import scala.util.Try
import scala.util.control.ControlThrowable

import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Cache
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.PathErrors
import io.github.sparkhf.hub.http._
import io.github.sparkhf.hub.xet.CasAccess
import io.github.sparkhf.hub.xet.XetFile
import io.github.sparkhf.hub.xet.XetReader
import io.github.sparkhf.store.cache.LocalCache
import io.github.sparkhf.store.cache.Span

/**
 * Reads the files of a repo or bucket. Resolving is rationed and the CDN is not, so each file is resolved once per JVM
 * and its signed URL serves every range. When resolves run low, files are read by their Xet hash, which needs none but
 * costs a second round trip for each range. Ranges that the JVM's download cache has are not fetched again.
 *
 * @param resolvePath
 *   the path on the Hub under which the files resolve
 * @param tokenPath
 *   the path on the Hub that hands out Xet read tokens
 * @param mayBeGated
 *   whether the login may be able to list the files without being allowed to read them
 */
final class HubSource(val access: HubAccess, name: String, resolvePath: String, tokenPath: String, mayBeGated: Boolean)
    extends FileSource {
  import HubSource._

  override val id: String = UUID.randomUUID().toString

  private val xet = new XetReader(new CasAccess(access, tokenPath, name))
  private val driverBudget = new ResolveBudget

  // A hash is only a server's claim, so cached bytes serve no other server, dataset, login or path than they came from.
  private val cacheScope: Option[String] =
    if (!access.usesCache || LocalCache.current.isEmpty) None
    else Some(sha256(Seq(access.endpoint, name, access.token.map(_.value).getOrElse("")).mkString("\n")))

  // Each task has its own copy of this source, and all of a JVM's tasks should learn from each other.
  private def budget: ResolveBudget = budgets.get(id)(driverBudget)

  /** Counts a listing's files as ones that the scan may have to resolve. */
  def expect(files: Vector[DataFile]): Vector[DataFile] = {
    driverBudget.expect(files.count(!_.inGit))
    files
  }

  override def cacheKey(file: DataFile): Option[String] =
    for (scope <- cacheScope if ContentHash.pattern.matcher(file.version).matches)
      yield sha256(s"$scope ${file.version} ${file.xetHash.mkString} ${file.size} ${file.path}")

  override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] =
    (cacheKey(file), LocalCache.current) match {
      case (Some(key), Some(cache)) if length > 0 =>
        val span = Span(offset, offset + length)
        def fetch(gap: Span) = {
          val bytes = download(file, gap.start, gap.length, traffic)
          if (!file.inGit) noteAllowed()
          bytes
        }
        if (mayBeGated && cache.held(key, span) > 0 && !isAllowed(file, traffic)) fetch(span)
        // Each request for a file in git is rationed.
        else cache.read(key, span, if (file.inGit) 1 else MaxRequestsForGaps, traffic)(fetch)
      case _ => download(file, offset, length, traffic)
    }

  /**
   * Whether the Hub has lately let this login at one of the large files. Access to a gated repo can be withdrawn, and
   * its small files prove nothing, since everyone may read its card.
   */
  private def isAllowed(file: DataFile, traffic: Traffic): Boolean =
    if (isRecent(lastAllowed.get)) true
    else if (file.inGit) false
    else
      try {
        // An old link proves nothing, and some never expire.
        links.get((id, file), link => !link.isExpired && isRecent(link.made))(
          resolve(new HubClient(access, traffic), file)
        )
        noteAllowed()
        true
      } catch { case ResolvesAreLow => false }

  private def noteAllowed(): Unit = lastAllowed.set(System.currentTimeMillis())

  private def lastAllowed: AtomicLong = allowances.get(id)(new AtomicLong)

  private def download(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] = {
    val client = new HubClient(access, traffic)
    try readResolved(client, file, offset, length)
    catch {
      case ResolvesAreLow =>
        val byHash =
          file.xetHash.flatMap(hash => xet.readIfOffered(client, XetFile(file.path, file.size, hash), offset, length))
        byHash.getOrElse(download(file, offset, length, traffic))
    }
  }

  override def prepare(file: DataFile): Unit = {
    val isKnown = cacheKey(file).exists(key => LocalCache.current.exists(_.held(key, Span(0, file.size)) > 0))
    try if (!file.inGit && (mayBeGated || !isKnown)) linkTo(new HubClient(access), file)
    catch { case ResolvesAreLow => }
  }

  /** A small file that may not exist. Whatever goes wrong is left for a proper read to deal with. */
  private[store] def guess(path: String): Future[Option[Array[Byte]]] = guessers.submit {
    val client = new HubClient(access)
    Try(client.send(requestFor(client, path).copy(accept = Set(404, 429), maxTries = 1)) { response =>
      budget.note(response)
      val isSmall = response.header("Content-Length").exists(_.toLong <= MaxGuessBytes)
      if (response.status == 200 && isSmall) Some(response.bytes) else None
    }).toOption.flatten
  }

  private def requestFor(client: HubClient, path: String): Request =
    client.request("GET", s"$resolvePath/${Urls.path(path)}", s"read '$path' of '$name'")

  private def readResolved(client: HubClient, file: DataFile, offset: Long, length: Int): Array[Byte] = {
    val onHub = requestFor(client, file.path)
    var link: Link = null
    var refused: Link = null

    def request: Request = if (file.inGit) onHub
    else {
      link = linkTo(client, file, refused)
      if (link.url.value == onHub.url) onHub else onHub.copy(url = link.url.value, accept = RangeDownload.UrlRefusals)
    }

    try
      RangeDownload(client, request, offset, length) { response =>
        budget.note(response)
        if (response.status >= 400) {
          refused = link
          throw RangeDownload.urlRefused(response, access)
        }
        checkUnchanged(file, response)
      }
    catch {
      case error: HubError if error.hubCode.contains("EntryNotFound") => throw PathErrors.fileChanged(file.path, name)
    }
  }

  private def linkTo(client: HubClient, file: DataFile, refused: Link = null): Link =
    links.get((id, file), known => !known.isExpired && (known ne refused))(resolve(client, file))

  /** A renamed repo redirects within the Hub. A mirror may sign URLs on its own origin, and those are kept. */
  private def isAnotherName(url: String): Boolean = access.isHub(url) && Resolving.findFirstIn(url).nonEmpty

  // A signed URL is bound to any range that was sent for it, so none is.
  private def resolve(client: HubClient, file: DataFile): Link = {
    val onHub = requestFor(client, file.path)
    val hasOtherRoute = access.xetEnabled && file.xetHash.nonEmpty && xet.isOffered
    if (hasOtherRoute && !budget.allows(file)) throw ResolvesAreLow

    val request = onHub.copy(follows = isAnotherName, accept = if (hasOtherRoute) Set(429) else Set.empty)
    client.send(request.withHeader("X-HF-Download-Counter", "1")) { response =>
      budget.note(response)
      if (response.status == 429) throw ResolvesAreLow
      checkUnchanged(file, response)
      new Link(Secret(response.redirectTarget.getOrElse(onHub.url)))
    }
  }

  private def checkUnchanged(file: DataFile, response: Response): Unit = {
    val otherHash = file.xetHash.exists(listed => response.header("X-Xet-Hash").exists(_ != listed))
    if (otherHash || RangeDownload.totalSize(response).exists(_ != file.size))
      throw PathErrors.fileChanged(file.path, name)
  }
}

private object HubSource {
  private object ResolvesAreLow extends ControlThrowable

  private val Expiry = """[?&]Expires=(\d{1,12})(?:&|$)""".r

  private val Resolving = "^[^?]*/resolve(-cache)?/".r
  private val MaxGuessBytes = 1 << 20
  private val ContentHash = "[0-9a-f]{40}|[0-9a-f]{64}".r
  private val MaxRequestsForGaps = 8
  private val AllowedMillis = 10 * 60 * 1000L
  private val allowances = new Cache[String, AtomicLong](maxWeight = 1000)
  private val guessers = new Background("ahead", 8)
  private val budgets = new Cache[String, ResolveBudget](maxWeight = 1000)
  private val links = new Cache[(String, DataFile), Link](maxWeight = 20000)

  /** Whether access that the Hub granted at this time still counts, or must be asked for again. */
  private def isRecent(grantedMillis: Long): Boolean =
    System.currentTimeMillis() - grantedMillis < TimeScale.pause(AllowedMillis)

  private def sha256(text: String): String = DigestUtils.sha256Hex(text)

  private final class Link(val url: Secret) {
    val made = System.currentTimeMillis()

    // A URL that seems to be born expired shows that the clocks differ; then only a refusal tells.
    private val expires = Expiry.findFirstMatchIn(url.value).map(_.group(1).toLong * 1000).filter(_ > made)

    def isExpired: Boolean = expires.exists(_ <= System.currentTimeMillis())
  }
}
