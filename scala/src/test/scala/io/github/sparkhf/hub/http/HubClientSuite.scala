package io.github.sparkhf.hub.http

import java.io.BufferedReader
import java.io.InputStreamReader
import java.net.InetAddress
import java.net.ServerSocket

import scala.util.Try

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.HuggingFaceException

class HubClientSuite extends munit.FunSuite {

  /** The server gives this answer once it has a request's headers, and hangs up. */
  private def answeredWith[A](status: String, body: String)(call: HubClient => A): A = {
    val server = new ServerSocket(0, 10, InetAddress.getByName("127.0.0.1"))
    new Background("test", 1).submit(Try(while (true) {
      val socket = server.accept()
      val lines = new BufferedReader(new InputStreamReader(socket.getInputStream))
      while (lines.readLine().nonEmpty) ()
      socket.getOutputStream.write(s"HTTP/1.1 $status\r\nContent-Length: ${body.length}\r\n\r\n$body".getBytes)
      socket.close()
    }))
    try call(new HubClient(HubAccess(s"http://127.0.0.1:${server.getLocalPort}", None)))
    finally server.close()
  }

  test("a refusal that comes before the upload has ended is seen") {
    val status = answeredWith("401 Unauthorized", "expired") { client =>
      val upload =
        client.request("POST", "/", "upload").withBytes(new Array[Byte](32 << 20), "application/octet-stream")
      client.send(upload.copy(accept = Set(401), idempotent = false))(_.status)
    }
    assertEquals(status, 401)
  }

  test("an interrupt ends a wait for a silent server") {
    val server = new ServerSocket(0, 10, InetAddress.getByName("127.0.0.1"))
    val client = new HubClient(HubAccess(s"http://127.0.0.1:${server.getLocalPort}", None))
    val caller = Thread.currentThread()
    val accepted = new Background("test", 1).submit { val socket = server.accept(); caller.interrupt(); socket }
    val wasInterrupted =
      try { client.json(client.request("POST", "/", "commit").asChange); false }
      catch { case _: InterruptedException => true }
    accepted.get().close()
    server.close()
    assert(wasInterrupted)
  }

  test("an answer that is not JSON is not quoted") {
    val error = answeredWith("200 OK", """{"accessToken": xet_secret""") { client =>
      intercept[HuggingFaceException](client.json(client.request("GET", "/", "get a token").copy(idempotent = false)))
    }
    assert(error.getMessage.contains("not whole JSON") && !error.getMessage.contains("secret"), error.getMessage)
  }
}
