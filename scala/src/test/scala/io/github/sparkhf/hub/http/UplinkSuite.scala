package io.github.sparkhf.hub.http

import java.util.concurrent.CancellationException

class UplinkSuite extends munit.FunSuite {
  private val Xorb = 8L << 20

  private class Link {
    private var now = 0L
    val uplink = new Uplink(() => now)

    // An upload that would have to wait fails instead.
    private val traffic = new Traffic
    traffic.cancel()

    /** Starts uploads, one inside another, until one must wait or `most` run. They all end after so many seconds. */
    def round(seconds: Int, most: Int = 32): Int =
      try uplink.carry(Xorb, traffic)(1 + (if (most > 1) round(seconds, most - 1) else pass(seconds)))(_ => true)
      catch { case _: CancellationException => pass(seconds) }

    private def pass(seconds: Int): Int = { now += seconds * 1000L; 0 }
  }

  test("one quick upload opens a fast link fully") {
    val link = new Link
    link.round(1, most = 1)
    assertEquals(link.round(1), 32)
  }

  test("a link that takes too long gets fewer uploads, but at least two") {
    val link = new Link
    assertEquals(Seq(200, 3000, 3000).map(link.round(_)), Seq(6, 2, 2))
  }

  test("a link that limits each connection gets more of them") {
    val link = new Link
    val counts = Seq.fill(4)(link.round(64))
    assertEquals((counts.head, counts.last), (6, 32))
  }

  test("an upload may be silent for minutes until the link is known to be fast") {
    val link = new Link
    def backlog = link.uplink.carry(Xorb, new Traffic)(link.uplink.backlogMillis)(_ => false)
    assert(backlog > 200000)
    link.round(1, most = 1)
    assertEquals(backlog, 2000L)
  }
}
