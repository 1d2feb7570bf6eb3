package io.github.sparkhf.auth

import java.net.URI
import java.util.Locale

import scala.util.Try

import io.github.sparkhf.errors.LoginErrors
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.hub.http.Patience
import io.github.sparkhf.hub.http.Secret

/**
 * A user's Hugging Face settings. Lives on the driver.
 *
 * @param ownToken
 *   the token to use if no option gives one
 * @param standIns
 *   the token for each name that Python has put in its place, to keep it out of Spark's logs
 */
final class Login(variables: Map[String, String], ownToken: () => Option[String], standIns: Map[String, String]) {

  /** The options if given, else the settings. */
  def access(endpoint: Option[String], token: Option[String], maxWait: Option[String]): HubAccess = {
    val chosenToken = token.map(_.trim).filter(_.nonEmpty) match {
      case None => if (flag("HF_HUB_DISABLE_IMPLICIT_TOKEN")) None else ownToken()
      case Some(text) if text.equalsIgnoreCase("true") => ownToken()
      case Some(text) if text.equalsIgnoreCase("false") => None
      case Some(text) if Login.isToken(text) => Some(text)
      case Some(standIn) => Some(standIns.getOrElse(standIn, throw LoginErrors.foreignToken()))
    }
    HubAccess(
      checkedEndpoint(endpoint.filter(_.nonEmpty).orElse(variable("HF_ENDPOINT")).getOrElse(HubAccess.PublicHub)),
      chosenToken.map(checkedToken),
      xetEnabled = !flag("HF_HUB_DISABLE_XET"),
      patience = Patience.from(variable, maxWait)
    )
  }

  private def variable(name: String): Option[String] = variables.get(name).map(_.trim).filter(_.nonEmpty)

  private def flag(name: String): Boolean =
    variable(name).exists(value => Set("1", "ON", "YES", "TRUE")(value.toUpperCase(Locale.ROOT)))

  private def checkedEndpoint(text: String): String = {
    val endpoint = text.trim.replaceAll("/+$", "")
    val isUsable = Try(new URI(endpoint)).toOption.exists { uri =>
      Set("http", "https")(uri.getScheme) && uri.getRawAuthority != null && !uri.getRawAuthority.contains("@") &&
      uri.getRawQuery == null
    }
    if (isUsable) endpoint else throw LoginErrors.badEndpoint(HubAccess.PublicHub)
  }

  private def checkedToken(text: String): Secret = {
    val token = text.trim.replaceAll("[\r\n]", "")
    if (token.forall(char => char > ' ' && char < 127)) Secret(token) else throw LoginErrors.malformedToken()
  }
}

object Login {
  private val StandInPrefix = "sent-with-login-"

  def fromEnvironment(variables: Map[String, String]): Login =
    new Login(variables, () => new StoredToken(variables).find(), Map.empty)

  /** Whether this value of the option `token` is a secret, as opposed to `true`, `false` or a stand-in. */
  def isToken(value: String): Boolean =
    !Set("", "true", "false")(value.trim.toLowerCase(Locale.ROOT)) && !value.trim.startsWith(StandInPrefix)
}
