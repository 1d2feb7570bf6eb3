package io.github.sparkhf.hub.http

import java.net.URL
import java.net.URLDecoder
import java.net.URLEncoder
import java.util.Locale

/** Puts users' text into URLs so that it stays text, and keeps signed URLs out of messages. */
object Urls {

  /** One path segment or query value: slashes are encoded too. */
  def segment(text: String): String = URLEncoder.encode(text, "UTF-8").replace("+", "%20").replace("*", "%2A")

  def path(text: String): String = text.split("/", -1).map(segment).mkString("/")

  /** Undoes percent-encoding; a `+` stays a plus. */
  def decode(text: String): String =
    URLDecoder.decode(text.replace("+", "%2B").replaceAll("%(?![0-9A-Fa-f]{2})", "%25"), "UTF-8")

  /** Scheme, host and port. */
  def origin(url: String): String = {
    val parsed = new URL(url)
    val port = if (parsed.getPort < 0) parsed.getDefaultPort else parsed.getPort
    s"${parsed.getProtocol}://${parsed.getHost}:$port".toLowerCase(Locale.ROOT)
  }

  /** A `Location` or `Link` made absolute, with its encoding untouched. */
  def resolve(base: String, reference: String): String = new URL(new URL(base), reference).toString

  def withoutQueries(text: String): String = text.replaceAll("""\?[^\s"'<>]*=[^\s"'<>]*""", "?...")

  /** For an address that the user gave. */
  def withoutSecrets(url: String): String = withoutQueries(url).replaceFirst("://[^/]*@", "://")
}
