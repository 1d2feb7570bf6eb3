package io.github.sparkhf.hub.http

class TriesSuite extends munit.FunSuite {

  /** How many tries are made if each fails after these seconds. */
  private def triesMade(seconds: Int, isStall: Boolean): Int = {
    var now = 0L
    val tries = new Tries(() => now)
    Iterator.from(1).dropWhile { _ => now += seconds * 1000L; tries.allowAnother(Int.MaxValue, isStall) }.next()
  }

  test("a quick failure is tried ten times") {
    assertEquals(triesMade(1, isStall = false), 10)
  }

  test("a long upload that fails is tried again") {
    assertEquals(triesMade(100, isStall = false), 5)
  }

  test("a stall is tried again however long it took, but not for long") {
    assertEquals(Seq(10, 60).map(triesMade(_, isStall = true)), Seq(4, 2))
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
