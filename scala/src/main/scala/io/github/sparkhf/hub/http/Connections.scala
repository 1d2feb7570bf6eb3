package io.github.sparkhf.hub.http

import java.io.IOException
import java.util.concurrent.TimeUnit.SECONDS
import java.util.concurrent.atomic.AtomicBoolean

import scala.util.Try

import org.apache.http.HttpClientConnection
import org.apache.http.HttpEntityEnclosingRequest
import org.apache.http.HttpRequest
import org.apache.http.HttpResponse
import org.apache.http.client.config.RequestConfig
import org.apache.http.config.ConnectionConfig
import org.apache.http.config.RegistryBuilder
import org.apache.http.conn.HttpConnectionFactory
import org.apache.http.conn.ManagedHttpClientConnection
import org.apache.http.conn.routing.HttpRoute
import org.apache.http.conn.socket.ConnectionSocketFactory
import org.apache.http.conn.socket.PlainConnectionSocketFactory
import org.apache.http.conn.ssl.SSLConnectionSocketFactory
import org.apache.http.impl.client.CloseableHttpClient
import org.apache.http.impl.client.HttpClients
import org.apache.http.impl.conn.DefaultManagedHttpClientConnection
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager
import org.apache.http.message.BasicHttpEntityEnclosingRequest
import org.apache.http.message.BasicHttpRequest
import org.apache.http.protocol.HttpContext
import org.apache.http.protocol.HttpRequestExecutor

import io.github.sparkhf.common.Background

/**
 * The JVM's one pool of connections. HttpClient's debug log would print tokens and signed URLs, so its logging
 * connections are replaced, and it is shown every request as one for `/`. That also keeps it from re-encoding paths.
 */
private[http] object Connections {

  /** The context attribute that holds the real path and query. */
  val Target: String = "io.github.sparkhf.target"

  private val MaxConnections = 512
  private val IdleSeconds = 20L
  private val ConnectMillis = 12000
  private val EarlyAnswerMillis = 1000
  private val sweepIsDue = new AtomicBoolean()

  private val pool: PoolingHttpClientConnectionManager = {
    val sockets = RegistryBuilder
      .create[ConnectionSocketFactory]()
      .register("http", PlainConnectionSocketFactory.getSocketFactory)
      .register("https", SSLConnectionSocketFactory.getSystemSocketFactory)
    val silent: HttpConnectionFactory[HttpRoute, ManagedHttpClientConnection] =
      (_: HttpRoute, _: ConnectionConfig) => new DefaultManagedHttpClientConnection("huggingface", 16 * 1024)
    val manager = new PoolingHttpClientConnectionManager(sockets.build(), silent)
    manager.setMaxTotal(MaxConnections)
    manager.setDefaultMaxPerRoute(MaxConnections)
    manager
  }

  val client: CloseableHttpClient = {
    val proxies = new Proxies(sys.env)
    val requests = RequestConfig
      .custom()
      .setTargetPreferredAuthSchemes(java.util.Arrays.asList())
      .setConnectTimeout(ConnectMillis)
      // Without this, a TLS socket would keep the timeout of its handshake.
      .setSocketTimeout(0)
    HttpClients
      .custom()
      .setConnectionManager(pool)
      .setRequestExecutor(new TargetRestoringExecutor)
      .setRoutePlanner(proxies)
      .setDefaultCredentialsProvider(proxies.credentials)
      .setDefaultRequestConfig(requests.build())
      .disableRedirectHandling()
      .disableAutomaticRetries()
      .disableContentCompression()
      .disableCookieManagement()
      .disableConnectionState()
      .build()
  }

  /** Closes connections once they have idled, and keeps no timer running after the last is gone. */
  def sweepLater(): Unit = if (sweepIsDue.compareAndSet(false, true)) {
    val sweep: Runnable = () => {
      sweepIsDue.set(false)
      pool.closeIdleConnections(IdleSeconds, SECONDS)
      if (pool.getTotalStats.getAvailable > 0) sweepLater()
    }
    Background.timer.schedule(sweep, IdleSeconds / 4, SECONDS)
  }

  private final class TargetRestoringExecutor extends HttpRequestExecutor {
    override def execute(shown: HttpRequest, connection: HttpClientConnection, context: HttpContext): HttpResponse = {
      val method = shown.getRequestLine.getMethod
      val target = shown.getRequestLine.getUri.stripSuffix("/") + context.getAttribute(Target)
      val real = shown match {
        case _ if method == "CONNECT" => shown
        case enclosing: HttpEntityEnclosingRequest =>
          val request = new BasicHttpEntityEnclosingRequest(method, target)
          request.setEntity(enclosing.getEntity)
          request
        case _ => new BasicHttpRequest(method, target)
      }
      real.setHeaders(shown.getAllHeaders)
      super.execute(real, connection, context)
    }

    /** A server may refuse an upload by its headers and hang up. Only its answer tells that the token has expired. */
    override def doSendRequest(
        request: HttpRequest,
        connection: HttpClientConnection,
        context: HttpContext
    ): HttpResponse =
      try super.doSendRequest(request, connection, context)
      catch {
        case broken: IOException =>
          val answer = Try {
            connection.setSocketTimeout(EarlyAnswerMillis); doReceiveResponse(request, connection, context)
          }
          val refusal = answer.toOption.filter(_.getStatusLine.getStatusCode >= 400).getOrElse(throw broken)
          refusal.setHeader("Connection", "close")
          refusal
      }
  }
}
