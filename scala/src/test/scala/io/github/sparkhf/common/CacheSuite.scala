package io.github.sparkhf.common

class CacheSuite extends munit.FunSuite {
  test("a value that outweighs the cache is kept until the next one comes") {
    val cache = new Cache[String, Int](maxWeight = 10, _.toLong)
    assertEquals(cache.get("huge")(500), 500)
    assertEquals(cache.get("huge")(501), 500)
    assertEquals(cache.get("small")(1), 1)
    assertEquals(cache.get("huge")(502), 502)
  }
}
