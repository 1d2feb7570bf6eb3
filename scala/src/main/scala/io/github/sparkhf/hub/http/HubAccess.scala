package io.github.sparkhf.hub.http

import java.net.URI
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.nio.file.Path
import java.nio.file.Paths
import java.util.Locale

import scala.util.Try
import scala.util.matching.Regex

import io.github.sparkhf.errors.LoginErrors

/** Which Hub to call and as whom. Resolved once on the driver; travels to executors. */
final case class HubAccess(
    endpoint: String,
    token: Option[Secret],
    xetEnabled: Boolean = true,
    patience: Patience = Patience()
) {

  /** Whether the URL is the Hub itself, the only place the token may go. */
  def isHub(url: String): Boolean = {
    val origin = Urls.origin(url)
    origin == Urls.origin(endpoint) || (endpoint == HubAccess.PublicHub && HubAccess.PublicOrigins(origin))
  }

  /** Links that a mirror passes on from the public Hub must lead back to the mirror. */
  def viaEndpoint(url: String): String =
    if (url.startsWith(HubAccess.PublicHub + "/")) endpoint + url.stripPrefix(HubAccess.PublicHub) else url
}

object HubAccess {
  val PublicHub: String = "https://huggingface.co"
  val PublicOrigins: Set[String] = Set(PublicHub, "https://hf.co", "https://www.huggingface.co").map(Urls.origin)

  /** The options if given, else the settings that `huggingface_hub` would use. */
  def resolve(endpoint: Option[String], token: Option[String], env: Map[String, String] = sys.env): HubAccess = {
    val settings = new Settings(env)
    val chosenToken = token.map(_.trim).filter(_.nonEmpty) match {
      case Some(text) if text.equalsIgnoreCase("false") => None
      case Some(text) if !text.equalsIgnoreCase("true") => Some(text)
      case None if settings.flag("HF_HUB_DISABLE_IMPLICIT_TOKEN") => None
      case _ => settings.token
    }
    HubAccess(
      checkedEndpoint(endpoint.filter(_.nonEmpty).orElse(settings.get("HF_ENDPOINT")).getOrElse(PublicHub)),
      chosenToken.map(checkedToken),
      xetEnabled = !settings.flag("HF_HUB_DISABLE_XET"),
      patience = Patience.from(settings.get, maxWait = None)
    )
  }

  private def checkedEndpoint(text: String): String = {
    val endpoint = text.trim.replaceAll("/+$", "")
    val usable = Try(new URI(endpoint)).toOption.exists { uri =>
      Set("http", "https")(uri.getScheme) && uri.getRawAuthority != null && !uri.getRawAuthority.contains("@") &&
      uri.getRawQuery == null
    }
    if (!usable) throw LoginErrors.badEndpoint(PublicHub)
    endpoint
  }

  private def checkedToken(text: String): Secret = {
    val token = text.replaceAll("[\r\n]", "")
    if (!token.forall(char => char > ' ' && char < 127)) throw LoginErrors.malformedToken()
    Secret(token)
  }

  private final class Settings(env: Map[String, String]) {
    def get(name: String): Option[String] = env.get(name).map(_.trim).filter(_.nonEmpty)

    def flag(name: String): Boolean = get(name).exists(v => Set("1", "ON", "YES", "TRUE")(v.toUpperCase(Locale.ROOT)))

    // The files are only read: refreshing a browser login without saving it could log the user out.
    def token: Option[String] = get("HF_PROFILE") match {
      case Some(profile) => profileToken(profile)
      case None => get("HF_TOKEN").orElse(get("HUGGING_FACE_HUB_TOKEN")).orElse(read(tokenFile))
    }

    private def profileToken(profile: String): Option[String] = {
      val lines = read(tokenFile.resolveSibling("stored_tokens")).toList.flatMap(_.split('\n')).map(_.trim)
      val section = lines.dropWhile(_ != s"[oauth-$profile]").drop(1).takeWhile(!_.startsWith("["))
      section.map(_.split("\\s*[=:]\\s*", 2)).collectFirst { case Array("hf_token", token) => token }
    }

    private def tokenFile: Path = {
      val home = get("HF_HOME").getOrElse(get("XDG_CACHE_HOME").getOrElse("~/.cache") + "/huggingface")
      val path = get("HF_TOKEN_PATH").getOrElse(s"$home/token")
      val userHome = get("HOME").getOrElse(sys.props("user.home"))
      val expanded = """^~(?=/|$)|\$\{?(\w+)\}?""".r.replaceAllIn(
        path,
        found => Regex.quoteReplacement(Option(found.group(1)).fold(userHome)(env.getOrElse(_, found.matched)))
      )
      Paths.get(expanded)
    }

    private def read(file: Path): Option[String] =
      Some(file)
        .filter(Files.isRegularFile(_))
        .map(f => new String(Files.readAllBytes(f), UTF_8).trim)
        .filter(_.nonEmpty)
  }
}
