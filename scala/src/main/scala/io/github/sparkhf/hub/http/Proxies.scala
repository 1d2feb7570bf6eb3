package io.github.sparkhf.hub.http

import java.net.ProxySelector
import java.net.URL
import java.util.Locale

import org.apache.http.HttpHost
import org.apache.http.HttpRequest
import org.apache.http.auth.AuthScope
import org.apache.http.auth.UsernamePasswordCredentials
import org.apache.http.client.CredentialsProvider
import org.apache.http.impl.client.SystemDefaultCredentialsProvider
import org.apache.http.impl.conn.SystemDefaultRoutePlanner
import org.apache.http.protocol.HttpContext

/** Chooses a proxy as the JVM's settings say, else as `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` do. */
private[http] final class Proxies(env: Map[String, String]) extends SystemDefaultRoutePlanner(null: ProxySelector) {

  override def determineProxy(target: HttpHost, request: HttpRequest, context: HttpContext): HttpHost =
    Option(super.determineProxy(target, request, context))
      .orElse(proxyFor(target.getSchemeName).filterNot(_ => isExempt(target)).map(host))
      .orNull

  def credentials: CredentialsProvider = {
    val provider = new SystemDefaultCredentialsProvider()
    for (proxy <- Seq("http", "https").flatMap(proxyFor); login <- Option(proxy.getUserInfo)) {
      val (user, password) = login.span(_ != ':')
      val known = new UsernamePasswordCredentials(Urls.decode(user), Urls.decode(password.drop(1)))
      provider.setCredentials(new AuthScope(host(proxy)), known)
    }
    provider
  }

  private def variable(name: String): Option[String] =
    env.get(name).orElse(env.get(name.toUpperCase(Locale.ROOT))).map(_.trim).filter(_.nonEmpty)

  private def proxyFor(scheme: String): Option[URL] =
    variable(s"${scheme}_proxy").map(text => new URL(if (text.contains("://")) text else s"http://$text"))

  private def host(proxy: URL): HttpHost =
    new HttpHost(proxy.getHost, if (proxy.getPort < 0) proxy.getDefaultPort else proxy.getPort, proxy.getProtocol)

  private def isExempt(target: HttpHost): Boolean = {
    val name = target.getHostName.toLowerCase(Locale.ROOT)
    variable("no_proxy").toList.flatMap(_.toLowerCase(Locale.ROOT).split("[,\\s]+")).exists { entry =>
      val domain = entry.stripPrefix("*").stripPrefix(".")
      entry == "*" || Seq(name, s"$name:${target.getPort}").exists(n => n == domain || n.endsWith(s".$domain"))
    }
  }
}
