package io.github.sparkhf.store

import java.util.UUID

import io.github.sparkhf.common.Cache
import io.github.sparkhf.hub.HubAccess
import io.github.sparkhf.hub.Secret
import io.github.sparkhf.hub.Traffic
import io.github.sparkhf.hub.Urls
import io.github.sparkhf.hub.http._

/**
 * Reads the files of a repo or bucket. Resolving is rationed and the CDN is not, so each file is resolved once per JVM
 * and its signed URL serves every range.
 *
 * @param resolvePath
 *   the path on the Hub under which the files resolve
 */
final class HubSource(access: HubAccess, name: String, resolvePath: String) extends FileSource {
  import HubSource._

  override val id: String = UUID.randomUUID().toString

  override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] = {
    val client = new HubClient(access, traffic)
    val onHub = client.request("GET", s"$resolvePath/${Urls.path(file.path)}", s"read '${file.path}' of '$name'")
    var link: Link = null
    var refused: Link = null

    def request: Request = if (file.inGit) onHub
    else {
      link = links.get((id, file.path), known => !known.isExpired && (known ne refused))(resolve(client, onHub, file))
      if (link.url.value == onHub.url) onHub else onHub.copy(url = link.url.value, accept = Set(401, 403, 410))
    }

    try
      RangeDownload(client, request, offset, length) { response =>
        if (response.status >= 400) {
          refused = link
          val reason = Refusals.reason(response, access)
          throw new TryAgain(s"the file server refused its signed URL (HTTP ${response.status}: $reason)", MaxRefusals)
        }
        checkUnchanged(file, response)
      }
    catch { case error: HubError if error.code.contains("EntryNotFound") => throw FileSource.changed(file, name) }
  }

  // A signed URL is bound to any range that was sent for it, so none is.
  private def resolve(client: HubClient, onHub: Request, file: DataFile): Link =
    client.send(onHub.copy(leaveHub = false).withHeader("X-HF-Download-Counter", "1")) { response =>
      checkUnchanged(file, response)
      val location = response.header("Location").filter(_ => response.isRedirect)
      new Link(Secret(location.fold(onHub.url)(Urls.resolve(response.url, _))))
    }

  private def checkUnchanged(file: DataFile, response: Response): Unit = {
    val otherHash = file.xetHash.exists(listed => response.header("X-Xet-Hash").exists(_ != listed))
    if (otherHash || RangeDownload.totalSize(response).exists(_ != file.size)) throw FileSource.changed(file, name)
  }
}

private object HubSource {
  private val MaxRefusals = 8
  private val Expiry = """[?&]Expires=(\d{1,12})(?:&|$)""".r

  private val links = new Cache[(String, String), Link](maxWeight = 20000)

  private final class Link(val url: Secret) {
    private val made = System.currentTimeMillis()

    // A URL that seems to be born expired shows that the clocks differ; then only a refusal tells.
    private val expires = Expiry.findFirstMatchIn(url.value).map(_.group(1).toLong * 1000).filter(_ > made)

    def isExpired: Boolean = expires.exists(_ <= System.currentTimeMillis())
  }
}
