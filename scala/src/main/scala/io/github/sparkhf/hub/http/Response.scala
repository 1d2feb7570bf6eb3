package io.github.sparkhf.hub.http

import java.io.IOException
import java.io.InputStream

import com.fasterxml.jackson.core.JsonProcessingException
import com.fasterxml.jackson.databind.JsonNode
import org.apache.commons.io.IOUtils
import org.apache.http.HttpResponse

import io.github.sparkhf.common.Json

/** An answer whose body can be read once, inside the handler that was given it. */
final class Response private[http] (val url: String, head: HttpResponse, val body: InputStream) {
  val status: Int = head.getStatusLine.getStatusCode

  /** Repeated headers are joined by commas. */
  def header(name: String): Option[String] = {
    val values = head.getHeaders(name).map(_.getValue)
    if (values.isEmpty) None else Some(values.mkString(", "))
  }

  lazy val bytes: Array[Byte] = IOUtils.toByteArray(body)

  def json: JsonNode =
    try Json.mapper.readValue(bytes, classOf[JsonNode])
    catch {
      // Jackson's message quotes the body, which may hold a token.
      case _: JsonProcessingException => throw new IOException(s"the answer (HTTP $status) is not whole JSON")
    }

  def isRedirect: Boolean = Set(301, 302, 303, 307, 308)(status) && header("Location").nonEmpty

  /** The full address that a redirect leads to. */
  def redirectTarget: Option[String] = if (isRedirect) header("Location").map(Urls.resolve(url, _)) else None
}
