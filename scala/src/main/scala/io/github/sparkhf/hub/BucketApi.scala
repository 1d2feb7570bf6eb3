package io.github.sparkhf.hub

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Page
import io.github.sparkhf.hub.http.Urls

/** The calls that read a Storage Bucket. */
final class BucketApi(val client: HubClient, val id: String) {

  /** The path of the bucket in the API. */
  val base: String = s"/api/buckets/$id"

  /** Every file under the folder, at any depth. */
  def files(folder: String): Vector[RemoteFile] = listing(folder).toVector

  /** The same, with pages fetched as they are reached. */
  def listing(folder: String): Iterator[RemoteFile] = pages(folder).flatMap(_.items)

  def pages(folder: String): Iterator[Page[RemoteFile]] = {
    val path = s"$base/tree${if (folder.isEmpty) "" else "/" + Urls.segment(folder)}?recursive=true"
    client.eachPage(client.request("GET", path, s"list bucket '$id'")).map { page =>
      val listed = page.items.flatMap(RemoteFile.fromJson)
      // The Hub matches the prefix as a string, so `out` also finds `out2/`.
      Page(listed.filter(file => folder.isEmpty || file.path.startsWith(folder + "/")), page.isLast)
    }
  }

  /** A text that should change whenever a file does, if the Hub gives one. */
  def changeMark(): Option[String] = {
    val info = client.json(client.request("GET", base, s"open bucket '$id'"))
    info.text("updatedAt").map(time => s"$time ${info.path("size")} ${info.path("totalFiles")}")
  }

  def isPrivate(): Boolean = client.json(client.request("GET", base, s"open bucket '$id'")).path("private").asBoolean

  def isMissing(error: HubError): Boolean = error.status == 404 || error.meansNoRepo(client.access.token.nonEmpty)

  /** Those of the paths that are files. */
  def find(paths: Seq[String]): Vector[RemoteFile] =
    RemoteFile.lookUp(client, s"$base/paths-info", id, paths)((ask, some) => ask.withJson(Json.obj("paths" -> some)))
}

object BucketApi {

  /** The path under which the bucket's files resolve. */
  def resolvePath(id: String): String = s"/buckets/$id/resolve"
}
