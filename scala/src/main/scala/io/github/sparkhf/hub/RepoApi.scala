package io.github.sparkhf.hub

import java.time.Instant
import java.time.OffsetDateTime

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Page
import io.github.sparkhf.hub.http.Urls

/** The calls that read a dataset repo. */
final class RepoApi(val client: HubClient, val id: String) {
  import RepoApi._

  /** The path of the repo in the API. */
  val base: String = s"/api/datasets/$id"

  /** The commit that a branch, tag or commit id names now; without one, the default branch. */
  def head(revision: Option[String], withConfigs: Boolean = false): Head = {
    val (path, action) = revision match {
      case Some(name) => (s"$base/revision/${Urls.segment(name)}", s"open dataset '$id' at revision '$name'")
      case None => (base, s"open dataset '$id'")
    }
    val fields = if (withConfigs) "expand=sha&expand=cardData&expand=gated" else "expand=sha"
    val info = client.json(client.request("GET", s"$path?$fields", action))
    val commit = info.text("sha").getOrElse(throw HubErrors.noCommit(id))
    val mayBeGated = !info.path("gated").isBoolean || info.path("gated").asBoolean
    Head(info.text("id").getOrElse(id), commit, info.path("cardData").field("configs"), mayBeGated)
  }

  def isPrivate(): Boolean =
    client.json(client.request("GET", s"$base?expand=private", s"open dataset '$id'")).path("private").asBoolean

  /** A repo of version 1 names its large files by SHA-256, and one of version 2 by Xet hash. */
  def storageVersion(): Int = {
    val request = client.request("GET", s"$base?expand=storageVersion", s"open dataset '$id'")
    // A Hub that knows only one version refuses the question.
    client.send(request.copy(accept = Set(400, 422))) { response =>
      if (response.status >= 400) 1 else response.json.path("storageVersion").asInt(1)
    }
  }

  /** Every file under the folder, at any depth; none if there is no such folder. Times make pages of only 50. */
  def files(commit: String, folder: String, withTimes: Boolean = false): Vector[RemoteFile] =
    listing(commit, folder, withTimes)(_.flatMap(_.items).toVector)

  /** The start of the same listing, in one request. */
  def firstFiles(commit: String, folder: String): Page[RemoteFile] =
    listing(commit, folder, withTimes = false)(pages => if (pages.hasNext) pages.next() else Page(Nil, isLast = true))

  private def listing[A](
      commit: String,
      folder: String,
      withTimes: Boolean
  )(take: Iterator[Page[RemoteFile]] => A): A = {
    val path = s"$base/tree/${Urls.segment(commit)}${if (folder.isEmpty) "" else "/" + Urls.segment(folder)}"
    val pages = client.eachPage(client.request("GET", s"$path?recursive=true&expand=$withTimes", s"list '$id'"))
    try take(pages.map(page => Page(page.items.flatMap(RemoteFile.fromJson), page.isLast)))
    catch {
      case error: HubError if error.status == 404 && error.hubCode.forall(_ == "EntryNotFound") => take(Iterator.empty)
    }
  }

  /** Those of the paths that are files. */
  def find(commit: String, paths: Seq[String]): Vector[RemoteFile] =
    RemoteFile.lookUp(client, s"$base/paths-info/${Urls.segment(commit)}", id, paths) { (request, some) =>
      request.withForm(some.map("paths" -> _))
    }

  /** The names of the branches and tags. */
  def revisions(): Vector[String] = {
    val refs = client.json(client.request("GET", s"$base/refs", s"list the revisions of '$id'"))
    Vector("branches", "tags").flatMap(refs.path(_).items).flatMap(_.text("name"))
  }

  /** The history, newest first. Pages are fetched as they are reached. */
  def commits(revision: String): Iterator[Commit] =
    client.pages(client.request("GET", s"$base/commits/${Urls.segment(revision)}", s"read the history of '$id'")).map {
      json =>
        val date = OffsetDateTime.parse(json.path("date").asText).toInstant
        val authors = json.path("authors").items.flatMap(_.text("user"))
        Commit(json.path("id").asText, json.path("title").asText, json.text("message").getOrElse(""), date, authors)
    }
}

object RepoApi {
  val DefaultBranch: String = "main"

  /**
   * @param id
   *   the repo's name as the Hub spells it, which differs after a rename
   * @param configs
   *   those of the card, as the Hub has parsed it
   * @param mayBeGated
   *   false only if the Hub has said that the repo is not gated
   */
  final case class Head(id: String, commit: String, configs: Option[JsonNode], mayBeGated: Boolean)

  final case class Commit(id: String, title: String, message: String, date: Instant, authors: Seq[String])

  /** The ids of the datasets of a user or an organization. */
  def idsOf(client: HubClient, owner: String): Vector[String] = client
    .pages(client.request("GET", s"/api/datasets?author=${Urls.segment(owner)}", s"list the datasets of '$owner'"))
    .flatMap(_.text("id"))
    .toVector

  /** The path under which the repo's files resolve. */
  def resolvePath(id: String, commit: String): String = s"/datasets/$id/resolve/${Urls.segment(commit)}"
}
