package io.github.sparkhf.hub

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Request

/**
 * A file in the listing of a repo or bucket. `gitId` is absent in buckets, `sha256` outside LFS.
 *
 * @param changed
 *   when it got this content, in ISO 8601. A repo tells that only in an expanded listing
 */
final case class RemoteFile(
    path: String,
    size: Long,
    gitId: Option[String],
    sha256: Option[String],
    xetHash: Option[String],
    changed: Option[String] = None
)

object RemoteFile {
  private val PathsPerRequest = 500

  /** Nothing for a directory. */
  def fromJson(entry: JsonNode): Option[RemoteFile] = entry.text("type").filter(_ == "file").map { _ =>
    val sha256 = entry.field("lfs").flatMap(_.text("oid"))
    val changed = entry.text("uploadedAt").orElse(entry.text("mtime")).orElse(entry.path("lastCommit").text("date"))
    RemoteFile(
      entry.path("path").asText,
      entry.path("size").asLong,
      entry.text("oid"),
      sha256,
      entry.text("xetHash"),
      changed
    )
  }

  /** Asks a `paths-info` endpoint which of the paths are files. `asking` puts some of them in the request. */
  private[hub] def lookUp(client: HubClient, endpoint: String, owner: String, paths: Seq[String])(
      asking: (Request, Seq[String]) => Request
  ): Vector[RemoteFile] =
    paths.grouped(PathsPerRequest).toVector.flatMap { some =>
      client.json(asking(client.request("POST", endpoint, s"look up files in '$owner'"), some)).items.flatMap(fromJson)
    }
}
