package io.github.sparkhf.hub.http

import java.nio.charset.StandardCharsets.UTF_8

import com.fasterxml.jackson.databind.JsonNode
import org.apache.http.HttpEntity
import org.apache.http.entity.ByteArrayEntity

/**
 * One HTTP call.
 *
 * @param action
 *   completes "Could not ..." in an error, such as `list user/name`
 * @param body
 *   repeatable and of known length
 * @param sendToken
 *   whether the Hub token goes along, which it never does to another origin than the Hub
 * @param accept
 *   statuses other than 2xx that the caller handles itself
 * @param follows
 *   whether to follow a redirect to this URL; if not, the caller gets the redirect
 * @param idempotent
 *   if not, a failure that leaves the outcome open is thrown as `OutcomeUnknown` and not retried
 * @param patienceSeconds
 *   how long the first try may stall or crawl; later tries get longer
 */
final case class Request(
    method: String,
    url: String,
    action: String,
    headers: Map[String, String] = Map.empty,
    body: Option[HttpEntity] = None,
    sendToken: Boolean = true,
    accept: Set[Int] = Set.empty,
    follows: String => Boolean = _ => true,
    idempotent: Boolean = true,
    patienceSeconds: Int = 8,
    maxTries: Int = Int.MaxValue,
    kind: Request.Kind = Request.Call
) {

  /** For a request that changes something. It stays open for longer than the Hub can queue it and work on it. */
  def asChange: Request = copy(patienceSeconds = Request.ChangeSeconds)

  /** For a body of file content, which takes its turn on the [[Uplink]]. */
  def asUpload(content: HttpEntity): Request = copy(body = Some(content), kind = Request.Upload)

  def withHeader(name: String, value: String): Request = copy(headers = headers + (name -> value))

  def withBytes(bytes: Array[Byte], contentType: String): Request =
    copy(body = Some(new ByteArrayEntity(bytes))).withHeader("Content-Type", contentType)

  def withJson(json: JsonNode): Request = withBytes(json.toString.getBytes(UTF_8), "application/json")

  def withForm(fields: Seq[(String, String)]): Request = {
    val form = fields.map { case (name, value) => s"$name=${Urls.segment(value)}" }.mkString("&")
    withBytes(form.getBytes(UTF_8), "application/x-www-form-urlencoded")
  }

  def withJsonLines(lines: Seq[JsonNode]): Request =
    withBytes(lines.mkString("", "\n", "\n").getBytes(UTF_8), "application/x-ndjson")

  // The URL may be signed and the headers may hold a token.
  override def toString: String = s"Request($action)"
}

object Request {
  private[http] val ChangeSeconds = 180

  sealed trait Kind
  case object Call extends Kind
  case object Download extends Kind
  case object Upload extends Kind
}
