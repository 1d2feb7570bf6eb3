package io.github.sparkhf.hub.http

import java.io.ByteArrayInputStream
import java.io.FilterInputStream
import java.io.FilterOutputStream
import java.io.IOException
import java.io.InputStream
import java.io.OutputStream
import java.net.URL

import scala.util.Try

import org.apache.http.HttpEntity
import org.apache.http.HttpHost
import org.apache.http.client.methods.RequestBuilder
import org.apache.http.client.protocol.HttpClientContext
import org.apache.http.entity.HttpEntityWrapper

/** One request and its answer on the wire: watched, counted, and with no retry or redirect. */
private[http] object RoundTrip {
  private val MaxBytesDrained = 64 * 1024L
  private val WriteStep = 256 * 1024

  def run[A](request: Request, patienceMillis: () => Long, traffic: Traffic)(handle: Response => A): A = {
    val url = new URL(request.url)
    val context = HttpClientContext.create()
    context.setAttribute(Connections.Target, (if (url.getPath.isEmpty) "/" else "") + url.getFile)

    var moved: Int => Unit = null
    val builder = RequestBuilder.create(request.method).setUri("/")
    request.headers.foreach { case (name, value) => builder.setHeader(name, value) }
    request.body.foreach(body => builder.setEntity(counted(body, bytes => moved(bytes))))
    val call = builder.build()
    val watchdog = new Watchdog(patienceMillis, () => call.abort())
    moved = bytes => { watchdog.moved(bytes); traffic.bytes.add(bytes.toLong) }

    try
      traffic.track(call) {
        val head = Connections.client.execute(new HttpHost(url.getHost, url.getPort, url.getProtocol), call, context)
        val entity = Option(head.getEntity)
        val body = counted(entity.map(_.getContent).getOrElse(new ByteArrayInputStream(Array.empty)), moved)
        try handle(new Response(request.url, head, body))
        finally {
          // A connection is reused only if its answer was read to the end.
          Try(body.skip(MaxBytesDrained) < MaxBytesDrained && body.read() < 0)
          head.close()
        }
      }
    catch {
      case failure: IOException =>
        // Throws if the exchange was aborted because nobody wants it any more.
        traffic.pause(0)
        throw watchdog.stall.getOrElse(failure)
    } finally {
      watchdog.close()
      Connections.sweepLater()
    }
  }

  private def counted(stream: InputStream, moved: Int => Unit): InputStream = new FilterInputStream(stream) {
    override def read(target: Array[Byte], offset: Int, length: Int): Int = {
      val count = in.read(target, offset, length)
      if (count > 0) moved(count)
      count
    }

    override def close(): Unit = ()
  }

  private def counted(body: HttpEntity, moved: Int => Unit): HttpEntity = new HttpEntityWrapper(body) {
    override def writeTo(socket: OutputStream): Unit = body.writeTo(new FilterOutputStream(socket) {
      override def write(source: Array[Byte], offset: Int, length: Int): Unit =
        for (done <- 0 until length by WriteStep) {
          val count = math.min(WriteStep, length - done)
          out.write(source, offset + done, count)
          moved(count)
        }
    })
  }
}
