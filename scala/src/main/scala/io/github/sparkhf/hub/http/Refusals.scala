package io.github.sparkhf.hub.http

import scala.util.Try

import org.apache.commons.io.IOUtils

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubAnswer
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors

/** Turns an error response into a short message with the cause and the way out. */
object Refusals {
  private val MaxReasonLength = 400

  def error(request: Request, response: Response, access: HubAccess): HubError = {
    val code = response.header("X-Error-Code")
    val storageToken = request.headers.get("Authorization").map(_.stripPrefix("Bearer "))
    val words = storageToken.foldLeft(reason(response, access))(_.replace(_, "<token>"))
    val answer = HubAnswer(response.status, code, words, response.header("X-Request-Id"), access.isHub(response.url))
    HubErrors.refused(request.action, answer, access.token.nonEmpty)
  }

  /** The server's own words, free of markup, signatures and the token. */
  def reason(response: Response, access: HubAccess): String = {
    val start = new Array[Byte](16 * 1024)
    val body = Try(new String(start, 0, IOUtils.read(response.body, start), "UTF-8")).getOrElse("")
    val fromJson = Try(Json.parse(body)).toOption.flatMap { json =>
      val errors = json.field("error").orElse(json.field("errors")).map(_.itemsOrSelf)
      errors.map(_.map(e => e.text("message").getOrElse(e.asText)).mkString("; ")).orElse(json.text("message"))
    }
    val text = fromJson.orElse(response.header("X-Error-Message")).getOrElse(withoutMarkup(body))
    val scrubbed = access.token.map(token => text.replace(token.value, "<token>")).getOrElse(text)
    Urls.withoutQueries(scrubbed).replaceAll("\\s+", " ").trim.take(MaxReasonLength)
  }

  // Object stores echo the signature in other elements of their XML errors.
  private def withoutMarkup(body: String): String =
    "<Message>([^<]*)</Message>".r.findFirstMatchIn(body) match {
      case Some(message) => message.group(1)
      case None => body.replaceAll("<[^<>]*>", " ")
    }
}
