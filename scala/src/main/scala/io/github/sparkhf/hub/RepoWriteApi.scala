package io.github.sparkhf.hub

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Base64

import com.fasterxml.jackson.databind.JsonNode
import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.hub.upload.StoredObject

/** The calls that change a dataset repo. */
final class RepoWriteApi(val repo: RepoApi) {
  import RepoWriteApi._

  private val client = repo.client

  /** Creates the repo, unless another writer just has. Tells whether it did. */
  def create(isPrivate: Boolean): Boolean = {
    val (owner, name) = repo.id.span(_ != '/')
    val body = Json.obj("name" -> name.drop(1), "organization" -> owner, "type" -> "dataset")
    Creation.send(client, "/api/repos/create", s"create dataset '${repo.id}'", body, isPrivate)
  }

  /** Creates the branch, unless another writer just has. */
  def createBranch(name: String, commit: String): Unit = {
    val request =
      post(s"branch/${Urls.segment(name)}", s"create branch '$name' of", Json.obj("startingPoint" -> commit))
    client.send(request.asChange.copy(accept = Set(409)))(_ => ())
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

  /** How the Hub would take these files. One without its text is described as binary. */
  def preupload(branch: String, asPullRequest: Boolean, files: Seq[(String, StoredObject)]): Vector[UploadRule] =
    files.grouped(PreuploadBatch).toVector.flatMap { some =>
      val described = some.map { case (path, content) =>
        Json.obj("path" -> path, "size" -> content.size, "sample" -> sampleOf(content))
      }
      val body = Json.obj("files" -> described, "supportsXetUploadMode" -> true)
      client.json(post(at("preupload", branch, asPullRequest), "write to", body)).path("files").items.map { file =>
        UploadRule(
          file.path("path").asText,
          file.text("uploadMode").contains("xet"),
          file.text("uploadMode").contains("regular"),
          file.path("shouldIgnore").asBoolean
        )
      }
    }

  def xetTokenPath(branch: String, asPullRequest: Boolean): String =
    s"${repo.base}/${at("xet-write-token", branch, asPullRequest)}"

  /** Fails if the Hub would refuse a commit with this `README.md`. Any other trouble is left for the commit to find. */
  def checkCard(text: String): Unit = {
    val request = client
      .request("POST", "/api/validate-yaml", s"check the card of '${repo.id}'")
      .withJson(Json.obj("content" -> new String(LosslessText.encode(text), UTF_8), "repoType" -> "dataset"))
    try client.brief(CardCheckSeconds).send(request)(_ => ())
    catch {
      case refusal: HubError if refusal.status == 400 => throw CommitErrors.cardRefused(repo.id, refusal.reason)
      case other: HuggingFaceException => log.info(other.getMessage)
    }
  }

  private def post(path: String, action: String, body: JsonNode): Request =
    client.request("POST", s"${repo.base}/$path", s"$action '${repo.id}'").withJson(body).copy(patienceSeconds = 10)
}

object RepoWriteApi {
  private val log = LoggerFactory.getLogger(classOf[RepoWriteApi])

  private val PreuploadBatch = 256
  private val SampleBytes = 512
  private val CardCheckSeconds = 60

  // The Hub looks at a file's start only to tell binary from text.
  private def sampleOf(content: StoredObject): String = {
    val start = content.text match {
      case Some(text) => LosslessText.encode(text.take(SampleBytes + 1))
      case None => "PAR1".getBytes(UTF_8) ++ new Array[Byte](SampleBytes)
    }
    Base64.getEncoder.encodeToString(start.take(SampleBytes))
  }

  /** `byXetHash` is so in repos that take nothing but Xet. `isIgnored` comes from `.gitignore`. */
  final case class UploadRule(path: String, byXetHash: Boolean, inGit: Boolean, isIgnored: Boolean)

  private def at(route: String, branch: String, asPullRequest: Boolean): String =
    s"$route/${Urls.segment(branch)}${if (asPullRequest) "?create_pr=1" else ""}"
}
