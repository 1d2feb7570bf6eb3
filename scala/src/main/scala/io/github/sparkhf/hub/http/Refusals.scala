package io.github.sparkhf.hub.http

import scala.util.Try

import org.apache.commons.io.IOUtils

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps

/** Turns an error response into a short message with the cause and the way out. */
object Refusals {
  private val MaxReasonLength = 400
  private val HowToLogIn = "set the option 'token' or HF_TOKEN, or run `hf auth login` on the driver"

  def error(request: Request, response: Response, access: HubAccess): HubError = {
    val code = response.header("X-Error-Code")
    val storageToken = request.headers.get("Authorization").map(_.stripPrefix("Bearer "))
    val words = storageToken.foldLeft(reason(response, access))(_.replace(_, "<token>"))
    val advice = if (access.isHub(response.url)) wayOut(response.status, code, words, access) else None
    val requestId = response.header("X-Request-Id").fold("")(id => s", request $id")
    val answer = s"HTTP ${response.status}${if (words.isEmpty) "" else s": $words"}$requestId"
    val message = s"Could not ${request.action}${advice.fold("")(text => s": $text")} ($answer)."
    new HubError(response.status, code, words, message)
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
    val scrubbed = access.token.fold(text)(token => text.replace(token.value, "<token>"))
    Urls.withoutQueries(scrubbed).replaceAll("\\s+", " ").trim.take(MaxReasonLength)
  }

  // Object stores echo the signature in other elements of their XML errors.
  private def withoutMarkup(body: String): String =
    "<Message>([^<]*)</Message>".r.findFirstMatchIn(body).fold(body.replaceAll("<[^<>]*>", " "))(_.group(1))

  private def wayOut(status: Int, code: Option[String], reason: String, access: HubAccess): Option[String] = {
    val anonymous = access.token.isEmpty
    PartialFunction.condOpt((status, code.getOrElse(""))) {
      case (_, "GatedRepo") if anonymous => s"the dataset is gated. Accept its terms on its web page, then $HowToLogIn"
      case (_, "GatedRepo") => "the dataset is gated. Accept its terms on its web page with the token's account"
      case (_, "RevisionNotFound") => "there is no such branch, tag or commit"
      case (_, "EntryNotFound") => "there is no such file"
      case (401, _) if anonymous =>
        s"it does not exist, or it needs a login and no token was found. Check the name, or $HowToLogIn"
      case (_, "RepoNotFound") => "it does not exist, or it is private and this token cannot see it. Check both"
      case (401, _) => s"the token is invalid, expired or revoked. Get a new one, then $HowToLogIn"
      case (402, _) => "an allowance of the account is spent. Wait for it to renew, or change the plan"
      case (403, _) if reason.contains("is disabled") => "the Hub has disabled it"
      case (403, _) => "the token lacks the permission. Use one that has it; writing needs a write token"
      case (429, _) => "the rate limit did not lift. Try again later, or with a token that has a higher quota"
    }
  }
}
