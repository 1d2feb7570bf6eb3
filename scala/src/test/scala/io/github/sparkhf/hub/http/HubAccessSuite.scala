package io.github.sparkhf.hub.http

class HubAccessSuite extends munit.FunSuite {
  test("only the same scheme, host and port count as the Hub") {
    val mirror = HubAccess("https://mirror.example", None)
    assert(mirror.isHub("https://MIRROR.example:443/x"))
    for (url <- Seq("http://mirror.example/", "https://mirror.example:444/", "https://mirror.example@other.example/"))
      assert(!mirror.isHub(url), url)
  }
}
