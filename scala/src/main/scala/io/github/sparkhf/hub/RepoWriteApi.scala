package io.github.sparkhf.hub

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Base64

import scala.annotation.tailrec
import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.HubError
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.hub.upload.StoredObject

/** The calls that change a dataset repo. */
final class RepoWriteApi(val repo: RepoApi) {
  import RepoWriteApi._

  private val client = repo.client

  /** Creates the repo, unless another writer just has. */
  def create(isPrivate: Boolean): Unit = {
    val (owner, name) = repo.id.span(_ != '/')
    val body = Json.obj("name" -> name.drop(1), "organization" -> owner, "type" -> "dataset")
    Creation.send(client, "/api/repos/create", s"create dataset '${repo.id}'", body, isPrivate)
  }

  /** Creates the branch, unless another writer just has. */
  def createBranch(name: String, commit: String): Unit = {
    val request =
      post(s"branch/${Urls.segment(name)}", s"create branch '$name' of", Json.obj("startingPoint" -> commit))
    client.send(request.copy(accept = Set(409)))(_ => ())
  }

  def branches(): Vector[String] = {
    val request = client.request("GET", s"${repo.base}/refs", s"list the branches of '${repo.id}'")
    client.json(request).path("branches").items.flatMap(_.text("name"))
  }

  /** Fails if the token may not write. A Hub without this route says nothing. */
  def checkPermission(): Unit = {
    val request = client.request("GET", s"${repo.base}/auth-check/write", s"write to '${repo.id}'")
    client.send(request.copy(accept = Set(404, 405)))(_ => ())
  }

  /** How the Hub would take Parquet files of these paths and sizes. */
  def preupload(branch: String, asPullRequest: Boolean, files: Seq[(String, Long)]): Vector[UploadRule] =
    files.grouped(PreuploadBatch).toVector.flatMap { some =>
      val described = some.map { case (path, size) => Json.obj("path" -> path, "size" -> size, "sample" -> Sample) }
      val body = Json.obj("files" -> described, "supportsXetUploadMode" -> true)
      client.json(post(at("preupload", branch, asPullRequest), "write to", body)).path("files").items.map { file =>
        UploadRule(
          file.path("path").asText,
          file.text("uploadMode").contains("xet"),
          file.path("shouldIgnore").asBoolean
        )
      }
    }

  def xetTokenPath(branch: String, asPullRequest: Boolean): String =
    s"${repo.base}/${at("xet-write-token", branch, asPullRequest)}"

  /** One atomic commit on top of `parent`. It is not retried: a failure that leaves the outcome open says so. */
  def commit(branch: String, asPullRequest: Boolean, header: CommitHeader, operations: Seq[Operation]): Committed = {
    val first =
      Json.obj("summary" -> header.summary, "description" -> header.description, "parentCommit" -> header.parent)
    val lines = (("header" -> first) +: operations.map(line)).map { case (key, value) =>
      Json.obj("key" -> key, "value" -> value)
    }
    val request = client
      .request("POST", s"${repo.base}/${at("commit", branch, asPullRequest)}", s"commit to '${repo.id}'")
      .withJsonLines(lines)
    // A second try is harmless on a branch, where only one can land on the parent, but might open a second request.
    val seconds = (if (asPullRequest) OpeningSeconds else CommitSeconds) + operations.size / OperationsPerSecond
    val answer = client.json(once(request, seconds))
    val pullRequest = answer.text("pullRequestUrl").flatMap(TrailingNumber.findFirstIn).map(_.toInt)
    Committed(answer.path("commitOid").asText, pullRequest)
  }

  /** The pull requests' numbers and last commits, newest first. */
  def pullRequests(): Vector[(Int, String)] = {
    val request = client.request("GET", s"${repo.base}/refs?include_prs=1", s"list the pull requests of '${repo.id}'")
    client
      .json(request)
      .path("pullRequests")
      .items
      .flatMap { ref =>
        TrailingNumber.findFirstIn(ref.path("ref").asText).map(_.toInt -> ref.path("targetCommit").asText)
      }
      .sortBy(-_._1)
  }

  /**
   * A large merge is slow, so a request is left open for nearly the minute that the Hub gives it. In case it has
   * stalled, others are sent beside it while `mayRepeat`. Only one can merge, and only the first one's failure counts.
   */
  def merge(pullRequest: Int, comment: String)(hasLanded: => Boolean, mayRepeat: => Boolean): Unit = {
    val request = post(s"discussions/$pullRequest/merge", "merge into", Json.obj("comment" -> comment))
    val firstClient = new HubClient(client.access)
    val first = Background.driver.submit(firstClient.send(once(request, MergeSeconds))(_ => ()))
    def anotherMerges = client.send(once(request, CommitSeconds).copy(accept = Set(429)))(_.status != 429)
    @tailrec def await(): Unit =
      if (Background.endsWithin(first, HubClient.patienceMillis(CommitSeconds - 1))) Background.await(first)
      else if (!Try(hasLanded || mayRepeat && anotherMerges).getOrElse(false)) await()
    try await()
    finally firstClient.traffic.cancel()
  }

  def isMerged(pullRequest: Int): Boolean = {
    val request =
      client.request("GET", s"${repo.base}/discussions/$pullRequest", s"read a pull request of '${repo.id}'")
    try client.json(request).text("status").contains("merged")
    catch { case missing: HubError if missing.status == 404 => false }
  }

  def close(pullRequest: Int): Unit =
    client.send(post(s"discussions/$pullRequest/status", "close a pull request of", Json.obj("status" -> "closed")))(
      _ => ()
    )

  private def post(path: String, action: String, body: JsonNode): Request =
    client.request("POST", s"${repo.base}/$path", s"$action '${repo.id}'").withJson(body).copy(patienceSeconds = 10)
}

object RepoWriteApi {
  private val PreuploadBatch = 256
  private val CommitSeconds = 13
  private val OpeningSeconds = 17
  private val MergeSeconds = 56
  private val OperationsPerSecond = 13

  /** The Hub gives a commit 60 seconds. */
  private val LongestSeconds = 70
  private val TrailingNumber = """\d{1,9}(?=/?$)""".r

  // The Hub looks at a file's start only to tell binary from text.
  private val Sample = Base64.getEncoder.encodeToString("PAR1".getBytes(UTF_8) ++ new Array[Byte](508))

  /** `byXetHash` is so in repos that take nothing but Xet. `isIgnored` comes from `.gitignore`. */
  final case class UploadRule(path: String, byXetHash: Boolean, isIgnored: Boolean)

  final case class CommitHeader(summary: String, description: String, parent: String)

  final case class Committed(commit: String, pullRequest: Option[Int])

  sealed trait Operation extends Product with Serializable
  final case class AddStored(path: String, content: StoredObject) extends Operation
  final case class AddText(path: String, text: String) extends Operation
  final case class Delete(path: String) extends Operation

  private def at(route: String, branch: String, asPullRequest: Boolean): String =
    s"$route/${Urls.segment(branch)}${if (asPullRequest) "?create_pr=1" else ""}"

  private def once(request: Request, seconds: Int): Request =
    request.copy(idempotent = false, patienceSeconds = math.min(seconds, LongestSeconds))

  private def line(operation: Operation): (String, JsonNode) = operation match {
    case AddStored(path, content) =>
      // The uploader takes a SHA-256 just when the repo names its files by it.
      val (algorithm, oid) = content.sha256.fold("xet" -> content.xetHash.get)("sha256" -> _)
      "lfsFile" -> Json.obj("path" -> path, "algo" -> algorithm, "oid" -> oid, "size" -> content.size)
    case AddText(path, text) =>
      val content = Base64.getEncoder.encodeToString(text.getBytes(UTF_8))
      "file" -> Json.obj("path" -> path, "content" -> content, "encoding" -> "base64")
    case Delete(path) => "deletedFile" -> Json.obj("path" -> path)
  }
}
