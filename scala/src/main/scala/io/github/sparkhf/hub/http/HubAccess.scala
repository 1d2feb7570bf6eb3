package io.github.sparkhf.hub.http

/** Which Hub to call and as whom. Resolved once on the driver; travels to executors. */
final case class HubAccess(
    endpoint: String,
    token: Option[Secret],
    xetEnabled: Boolean = true,
    patience: Patience = Patience(),
    usesCache: Boolean = true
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
}
