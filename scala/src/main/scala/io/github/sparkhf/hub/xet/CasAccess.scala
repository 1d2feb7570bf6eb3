package io.github.sparkhf.hub.xet

import java.util.UUID
import java.util.concurrent.atomic.AtomicBoolean

import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Refusals
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.Response
import io.github.sparkhf.hub.http.Secret
import io.github.sparkhf.hub.http.TryAgain

/**
 * The way into Xet's storage server (the CAS) for one job. Travels to executors with any token the driver got. Token
 * calls are rationed, so all tasks of a JVM share one token and one renewal.
 *
 * @param tokenPath
 *   the path on the Hub that hands out tokens
 * @param name
 *   of the repo or bucket, for messages
 */
final class CasAccess(val hub: HubAccess, tokenPath: String, val name: String) extends Serializable {
  import CasAccess._

  private[xet] val id: String = UUID.randomUUID().toString

  @volatile private var latest: Option[Token] = None

  private[xet] def token(client: HubClient): Token = {
    val token = session.tokens.get((), _.isUsable) {
      // Every task brings a copy of the driver's token, but only the first may offer it: it may since have been refused.
      val isFirst = session.isNew.getAndSet(false)
      latest.filter(isFirst && _.isUsable).getOrElse(fetchToken(client))
    }
    latest = Some(token)
    token
  }

  private[xet] def session: Session = sessions.get(id)(new Session)

  /** Sends a request whose `url` is a path on the CAS. A refused token is renewed. */
  private[xet] def send[A](client: HubClient, request: Request)(handle: Response => A): A = {
    var used: Token = null
    def authorizedBy(token: Token): Request =
      request
        .copy(url = token.casUrl + request.url, sendToken = false, accept = request.accept + 401)
        .withHeader("Authorization", s"Bearer ${token.secret.value}")
    client.send { used = token(client); authorizedBy(used) } { response =>
      if (response.status == 401) {
        used.refused = true
        val reason = Refusals.error(authorizedBy(used), response, hub).reason
        throw new TryAgain(s"the storage server refused even a new token (HTTP 401: $reason)", MaxRefusals)
      }
      handle(response)
    }
  }

  private def fetchToken(client: HubClient): Token =
    client.send(client.request("GET", tokenPath, s"get a storage token for '$name'")) { response =>
      // The Hub answers in both the headers and the body.
      def value(header: String, field: String): String = response
        .header(header)
        .orElse(response.json.text(field))
        .getOrElse(throw new TryAgain(s"the Hub's answer lacks '$field'", tries = 2))
      val now = System.currentTimeMillis()
      val lifetime = (value("X-Xet-Token-Expiration", "exp").toDouble * 1000).toLong - now
      // A token that seems to be born expired shows that the clocks differ; then only a refusal tells.
      val renewAt = if (lifetime > 0) now + lifetime - math.min(lifetime / 4, RenewalMarginMillis) else Long.MaxValue
      Token(
        value("X-Xet-Cas-Url", "casUrl").stripSuffix("/"),
        Secret(value("X-Xet-Access-Token", "accessToken")),
        renewAt
      )
    }
}

private[xet] object CasAccess {
  private val MaxRefusals = 8
  private val RenewalMarginMillis = 60000L

  private val sessions = new Cache[String, Session](maxWeight = 1000)

  final case class Token(casUrl: String, secret: Secret, renewAt: Long) {
    @volatile var refused: Boolean = false

    def isUsable: Boolean = !refused && renewAt > System.currentTimeMillis()
  }

  /** What one JVM has learned about a job's storage server. */
  final class Session {
    @volatile var refusesReads: Boolean = false
    @volatile var readsNeedV1: Boolean = false
    @volatile var xorbsNeedGrants: Boolean = false
    @volatile var shardsNeedV1: Boolean = false
    @volatile var distrustsDeduplication: Boolean = false

    private[CasAccess] val tokens = new Cache[Unit, Token](maxWeight = 1)
    private[CasAccess] val isNew = new AtomicBoolean(true)
  }
}
