package io.github.sparkhf.hub.upload

import java.io.BufferedOutputStream
import java.io.InputStream
import java.io.OutputStream
import java.nio.channels.Channels
import java.nio.file.Files
import java.nio.file.Path
import java.security.DigestOutputStream
import java.security.MessageDigest

import com.fasterxml.jackson.databind.JsonNode
import org.apache.commons.codec.binary.Hex
import org.apache.commons.io.IOUtils
import org.apache.http.entity.AbstractHttpEntity

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubAnswer
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.Traffic

/**
 * Uploads by Git LFS. Travels to executors.
 *
 * @param branch
 *   the one that the files are meant for; none for a new pull request
 */
final case class LfsUploader(access: HubAccess, repo: String, branch: Option[String]) extends Uploader {
  override def start(traffic: Traffic): Upload = new LfsUpload(this, new HubClient(access, traffic).persistent)
}

/** LFS wants the hash before the content, so the file waits on local disk. */
private final class LfsUpload(target: LfsUploader, client: HubClient) extends Upload {
  import LfsUpload._

  private val spool = Files.createTempFile("spark-huggingface-", ".lfs")
  private val digest = MessageDigest.getInstance("SHA-256")
  private val out = new BufferedOutputStream(new DigestOutputStream(Files.newOutputStream(spool), digest), BufferSize)
  private val action = s"upload a file to '${target.repo}'"

  private var wasSent = false

  override def write(byte: Int): Unit = out.write(byte)

  override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = out.write(bytes, offset, length)

  override def finish(): StoredObject = {
    out.close()
    val (oid, size) = (Hex.encodeHexString(digest.digest()), Files.size(spool))
    transfer(oid, size, MaxRounds)
    close()
    StoredObject(size, Some(oid), None, sentBytes = if (wasSent) size else 0)
  }

  override def close(): Unit =
    try out.close()
    finally Files.deleteIfExists(spool)

  private def transfer(oid: String, size: Long, roundsLeft: Int): Unit = {
    val identity = Json.obj("oid" -> oid, "size" -> size)
    val actions = batch(identity).path("actions")
    // An object without actions is already stored.
    for (upload <- actions.field("upload"))
      try {
        wasSent = true
        upload.path("header").text("chunk_size") match {
          case None => put(href(upload), 0, size)
          case Some(partSize) => putParts(upload, oid, size, partSize.toLong)
        }
        for (verify <- actions.field("verify")) client.send(post(href(verify), identity))(_ => ())
      } catch {
        // A signed URL has expired, or a completion whose answer was lost has ended the upload. The Hub knows which.
        case refusal: HubError if Outdated(refusal.status) && !refusal.isLimit && roundsLeft > 1 =>
          transfer(oid, size, roundsLeft - 1)
      }
  }

  private def batch(identity: JsonNode): JsonNode = {
    val body = Json.obj(
      "operation" -> "upload",
      "transfers" -> Seq("basic", "multipart"),
      "hash_algo" -> "sha256",
      "objects" -> Seq(identity),
      "ref" -> target.branch.map(name => Json.obj("name" -> name))
    )
    val url = s"${client.access.endpoint}/datasets/${target.repo}.git/info/lfs/objects/batch"
    val answer = client.json(inLfsJson(post(url, body))).path("objects").path(0)
    if (!answer.isObject) throw HubErrors.failed(action, "the Hub's answer does not name the file")
    for (error <- answer.field("error")) {
      val refusal = HubAnswer(error.path("code").asInt(400), None, error.path("message").asText)
      throw HubErrors.refused(action, refusal, client.access.token.nonEmpty)
    }
    answer
  }

  private def putParts(upload: JsonNode, oid: String, size: Long, partSize: Long): Unit = {
    val urls = upload.path("header").entries.filter(_._1.matches("\\d+")).sortBy(_._1.toInt).map(_._2.asText)
    if (urls.size != (size + partSize - 1) / partSize)
      throw HubErrors.failed(action, s"the Hub offered ${urls.size} parts for $size bytes")
    val parts = senders.map(urls.zipWithIndex) { case (url, index) =>
      val offset = index * partSize
      Json.obj("partNumber" -> (index + 1), "etag" -> put(url, offset, math.min(partSize, size - offset)))
    }
    val completion = inLfsJson(post(href(upload), Json.obj("oid" -> oid, "parts" -> parts)))
    client.send(completion.asChange.copy(sendToken = false))(_ => ())
  }

  /** Gives the ETag. */
  private def put(url: String, offset: Long, length: Long): Option[String] = {
    val request = Request("PUT", url, action, sendToken = false, patienceSeconds = 10)
    client.send(request.asUpload(new FileSlice(spool, offset, length)))(_.header("ETag"))
  }

  private def post(url: String, body: JsonNode): Request =
    Request("POST", url, action, patienceSeconds = 10).withJson(body)

  private def href(step: JsonNode): String = client.access.viaEndpoint(step.path("href").asText)
}

private object LfsUpload {
  private val BufferSize = 256 << 10
  private val MaxRounds = 6
  private val Outdated = Set(400, 401, 403, 404, 409, 410)
  private val LfsJson = "application/vnd.git-lfs+json"

  private val senders = new Background("lfs", 16)

  private def inLfsJson(request: Request): Request =
    request.withHeader("Accept", LfsJson).withHeader("Content-Type", LfsJson)

  private final class FileSlice(file: Path, offset: Long, length: Long) extends AbstractHttpEntity {
    override def isRepeatable: Boolean = true

    override def isStreaming: Boolean = false

    override def getContentLength: Long = length

    override def getContent: InputStream = Channels.newInputStream(Files.newByteChannel(file).position(offset))

    override def writeTo(socket: OutputStream): Unit = {
      val content = getContent
      try IOUtils.copyLarge(content, socket, 0, length, new Array[Byte](BufferSize))
      finally content.close()
    }
  }
}
