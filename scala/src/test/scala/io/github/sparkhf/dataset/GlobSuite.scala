package io.github.sparkhf.dataset

import scala.util.Random

import io.github.sparkhf.errors.HuggingFaceException

class GlobSuite extends munit.FunSuite {
  test("wildcards stay within a segment and all else is literal") {
    val cases = Seq(
      ("*.csv", "a.csv", "d/a.csv"),
      ("**/*.csv", "a.csv", "a.csv/x"),
      ("a/**", "a/b/c", "a"),
      ("a/**/z", "a/z", "ab/z"),
      ("?.txt", "😀.txt", "ab.txt"),
      ("[a-c][!x]", "by", "bx"),
      ("[]-]", "]", "a"),
      ("{a,b}+%20[", "{a,b}+%20[", "a+ [")
    )
    for ((pattern, yes, no) <- cases) assert(Glob(pattern).matches(yes) && !Glob(pattern).matches(no), pattern)
  }

  test("matching agrees with the equivalent regular expression") {
    val random = new Random(3)
    def pick(from: String*) = from(random.nextInt(from.size))
    def parts(part: => String) = Seq.fill(1 + random.nextInt(3))(part)
    for (_ <- 1 to 20000) {
      val segments = parts(if (random.nextInt(4) == 0) "**" else parts(pick("a", "b", "*a", "b*b", "?")).mkString)
      val regex = segments.map {
        case "**" => "(?:[^/]+/)*"
        case segment => segment.replace("*", "[^/]*").replace("?", "[^/]") + "/"
      }.mkString + (if (segments.last == "**") "[^/]+/" else "")
      val path = parts(parts(pick("a", "b")).mkString).mkString("/")
      assertEquals(Glob(segments.mkString("/")).matches(path), s"$path/".matches(regex), s"$segments $path")
    }
  }

  test("escaped text matches just itself") {
    val random = new Random(4)
    for (text <- Seq.fill(2000)(Seq.fill(1 + random.nextInt(6))("a*?[]!-" (random.nextInt(7))).mkString)) {
      val glob = Glob(Glob.escape(text))
      assertEquals(glob.literal, Some(text))
      assert(glob.matches(text) && !glob.matches(text + "a"), text)
    }
  }

  test("patterns that make a regular expression explode finish") {
    assert(!Glob("*a" * 200 + "[bc]").matches("a" * 2000))
    assert(!Glob("**/a/" * 100 + "[bc]").matches("a/" * 500 + "a"))
  }

  test("hidden files and cards are selected only when the pattern asks for them") {
    val paths =
      Seq("a.csv", "_x/a.csv", ".a.csv", ".git/a.csv", "__MACOSX/a.csv", "__a.csv", "README.md", "config.json")
    assertEquals(paths.filter(Glob("**").selects), Seq("a.csv", "_x/a.csv", "__a.csv"))
    assert(Glob(".*/*").selects(".git/a.csv") && Glob("**/config.json").selects("config.json"))
  }

  test("the folder is the part before any wildcard") {
    assertEquals(Seq("a/b/c*/d", "a/b", "*/b", "a[[]1]/*").map(Glob(_).folder), Seq("a/b", "a", "", "a[1]"))
  }

  test("a double star inside a segment is refused") {
    assert(intercept[HuggingFaceException](Glob("data/**.csv")).getMessage.contains("stand alone"))
  }

  test("paths sort by code point") {
    val sorted = Seq("Z", "a-b/c", "a.x", "a/b", "part-10", "part-2", "～", "😀")
    assertEquals(sorted.reverse.sorted(Glob.codePointOrder), sorted)
  }
}
