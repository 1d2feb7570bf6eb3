package io.github.sparkhf.hub.xet

import com.fasterxml.jackson.databind.JsonNode
import org.apache.http.entity.EntityTemplate

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubAnswer
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.Response
import io.github.sparkhf.hub.http.TryAgain
import io.github.sparkhf.hub.http.Urls

/** The calls that store xorbs and shards. All are idempotent. */
private[xet] final class CasWriter(cas: CasAccess, client: HubClient) {
  import CasWriter._

  private val session = cas.session
  private val action = s"upload data to '${cas.name}'"

  /** Directly, which takes one round trip where a grant takes three, unless the server insists on grants. */
  def putXorb(hash: XetHash, xorb: Xorb): Unit =
    if (session.xorbsNeedGrants) putByGrant(hash, xorb, MaxGrants)
    else
      try
        cas.send(client, carrying(xorb, post(s"/v1/xorbs/default/${hash.hex}").withHeader("Content-Type", Binary)))(
          events
        )
      catch {
        case refusal: HubError if NotOffered(refusal.status) =>
          try putByGrant(hash, xorb, MaxGrants)
          catch { case error: HubError if NotOffered(error.status) => throw refusal }
          session.xorbsNeedGrants = true
      }

  def putShard(shard: Array[Byte]): Unit = {
    // The server checks every record before it gives the result.
    def request(version: Int): Request = post(s"/v$version/shards")
      .withBytes(shard, Binary)
      .copy(patienceSeconds = ShardSeconds + shard.length / ShardBytesCheckedPerSecond)

    if (session.shardsNeedV1) cas.send(client, request(1))(events)
    else
      try
        cas.send(client, request(2)) { response =>
          val confirmed = events(response).exists(_.text("type").contains("result"))
          if (!confirmed) throw new TryAgain("the storage server did not confirm the file")
        }
      catch {
        case error: HubError if NotOffered(error.status) =>
          session.shardsNeedV1 = true
          putShard(shard)
      }
  }

  private def putByGrant(hash: XetHash, xorb: Xorb, grantsLeft: Int): Unit = {
    val checksum = Json.obj("algo" -> "crc64nvme", "value" -> java.lang.Long.toUnsignedString(crc64Nvme(xorb.parts)))
    val ask =
      post(s"/v1/xorb-grants/default/${hash.hex}").withJson(Json.obj("length" -> xorb.length, "checksum" -> checksum))
    // Any other success means that the xorb is already stored.
    for (grant <- cas.send(client, ask)(response => events(response).headOption.filter(_ => response.status == 201))) {
      val headers = grant.path("headers").entries.collect {
        // The HTTP client sets the same length itself, and refuses to be given one.
        case (name, value) if !name.equalsIgnoreCase("Content-Length") => name -> value.asText
      }
      val put = Request(grant.path("method").asText, grant.path("url").asText, action, headers.toMap)
      try {
        client.send(carrying(xorb, put.copy(sendToken = false, accept = Set(AlreadyThere))))(_ => ())
        cas.send(client, post(s"/v1/xorb-commits/default/${hash.hex}/grant/${Urls.segment(grant.path("id").asText)}"))(
          events
        )
      } catch {
        case error: HubError if GrantLost(error.status) && !error.isLimit && grantsLeft > 1 =>
          putByGrant(hash, xorb, grantsLeft - 1)
      }
    }
  }

  private def post(path: String): Request = Request("POST", path, action)

  private def carrying(xorb: Xorb, request: Request): Request = {
    val body = new EntityTemplate(xorb.writeTo(_)) { override def getContentLength: Long = xorb.length.toLong }
    request.asUpload(body)
  }

  /** The JSON values of a successful answer, one of which may yet report a failure. */
  private def events(response: Response): Vector[JsonNode] = {
    val values = Json.mapper.readerFor(classOf[JsonNode]).readValues[JsonNode](response.bytes).readAll()
    val all = Collections.fromJava(values)
    for (event <- all if event.text("type").contains("error") || event.field("error").nonEmpty) {
      val reason = event.text("message").orElse(event.text("error")).getOrElse("no reason given")
      val answer = HubAnswer(response.status, None, reason, isFromHub = false)
      if (answer.isStorageLimit) throw HubErrors.refused(action, answer, hasToken = true)
      if (event.path("retryable").asBoolean(true))
        throw new TryAgain(s"the storage server reported: $reason", MaxReports)
      throw HubErrors.failed(action, s"the storage server reported: $reason")
    }
    all
  }
}

private[xet] object CasWriter {
  private val Binary = "application/octet-stream"
  private val NotOffered = Set(404, 405, 410, 501)
  private val GrantLost = Set(400, 403, 404, 409)
  private val AlreadyThere = 412
  private val MaxGrants = 6
  private val MaxReports = 6
  private val ShardSeconds = 30
  private val ShardBytesCheckedPerSecond = 32 * 1024

  private val CrcTable: Array[Long] = Array.tabulate(256) { byte =>
    (0 until 8).foldLeft(byte.toLong)((crc, _) => (crc >>> 1) ^ (-(crc & 1) & 0x9a6c9329ac4bc9b5L))
  }

  def crc64Nvme(parts: Seq[Array[Byte]]): Long = {
    var crc = -1L
    for (part <- parts; at <- part.indices) crc = CrcTable((crc.toInt ^ part(at)) & 0xff) ^ (crc >>> 8)
    ~crc
  }
}
