package io.github.sparkhf.hub.http

class TriesSuite extends munit.FunSuite {
  private def pauses(tries: Tries, most: Int): List[Long] =
    Iterator.continually(tries.pauseAfterFailure(most)).takeWhile(_.nonEmpty).map(_.get).toList

  test("a failure is tried for longer than huggingface_hub does, and for less than a minute") {
    val total = pauses(new Tries(Patience()), Tries.Most).sum
    assert(total > 23000 && total < 45000, total)
  }

  test("a busy Hub is waited for as long as the user allows") {
    assertEquals(pauses(new Tries(Patience()), Tries.Unlimited).sum, 600000L)
    assertEquals(pauses(new Tries(Patience(maxWaitSeconds = Some(7))), Tries.Unlimited).sum, 7000L)
  }

  test("each stall makes the next try more patient") {
    val tries = new Tries(Patience())
    var waits = Vector(tries.patienceMillis(5000))
    while (tries.allowsAfterStall(waits.last)) waits :+= tries.patienceMillis(5000)
    assertEquals(waits.map(_ / 1000), Vector(5L, 20L, 80L, 320L, 175L))
  }

  test("a wait that the Hub names may outlast the usual total, but not the user's") {
    val hour = RateLimits.Wait(3600, isQuota = false)
    assert(new Tries(Patience()).pauseAfterNamedWait(hour).nonEmpty)
    assert(new Tries(Patience(maxWaitSeconds = Some(600))).pauseAfterNamedWait(hour).isEmpty)
  }

  test("the timeouts of huggingface_hub are read, and raise the total") {
    val patience = Patience.from(Map("HF_HUB_ETAG_TIMEOUT" -> "900", "HF_HUB_DOWNLOAD_TIMEOUT" -> "30").get, None)
    assertEquals((patience.metadataSeconds, patience.downloadSeconds, patience.totalSeconds), (900, 30, 900))
  }

  test("the wait that a message states is told from the limit that it names") {
    val messages = Seq(
      "You have exceeded the rate limit for repository commits (128 per hour). You can retry this action in about 1 hour.",
      "At most 128 commits in 1 hour. Retry after 2 seconds.",
      "Please wait a minute",
      "At most 128 commits in 1 hour."
    )
    assertEquals(messages.map(RateLimits.statedWait), Seq(Some(3600L), Some(2L), Some(60L), None))
  }
}
