package io.github.sparkhf.store

import scala.util.Random
import scala.util.Try

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.store.Location._

class LocationSuite extends munit.FunSuite {
  private def parse(path: String) = Location.parse(path, "http://mirror:8080/hub")

  test("each form of address names its place") {
    val cases = Seq(
      "imdb" -> Repo("imdb"),
      " u/n.v2/ " -> Repo("u/n.v2"),
      "datasets/u/n/a//b" -> Repo("u/n", None, "a/b"),
      "hf://datasets/u/n@refs/pr/12/a/*.csv" -> Repo("u/n", Some("refs/pr/12"), "a/*.csv"),
      "hf://datasets/u/n@~parquet/x" -> Repo("u/n", Some("refs/convert/parquet"), "x"),
      "hf://datasets/u/n@a%2Fb+c" -> Repo("u/n", Some("a/b+c")),
      "hf://datasets/u/n/mail@home.txt" -> Repo("u/n", None, "mail@home.txt"),
      "https://huggingface.co/datasets/u/n/resolve/v1/a%20b.csv?download=true" -> Repo("u/n", Some("v1"), "a b.csv"),
      "https://hf.co/datasets/u/n/viewer/en/test" -> Repo("u/n", config = Some("en"), split = Some("test")),
      "http://mirror:8080/hub/datasets/u/n#card" -> Repo("u/n"),
      "buckets/u/b/out/" -> Bucket("u/b", "out"),
      "https://huggingface.co/buckets/u/b/tree/out" -> Bucket("u/b", "out"),
      "s3a://bucket/data" -> Folder("s3a://bucket/data"),
      "./data" -> Folder("./data")
    )
    for ((path, location) <- cases) assertEquals(parse(path), location: Location)
  }

  test("what could reach another place is refused") {
    val paths =
      Seq("u/..", "u/n/../../x", "u/n?x=1", "u/a--b", "buckets/b", "hf://spaces/u/n", "https://other/datasets/u/n")
    for (path <- paths) intercept[HuggingFaceException](parse(path))
  }

  test("any text is parsed or refused in our own words") {
    val random = new Random(1)
    val parts =
      Seq("hf://", "https://", "hf.co", "datasets", "buckets", "/", "/", "/", "u", "@", "%", "%2F", "..", ":", "\n")
    for (_ <- 1 to 5000) {
      val path = Seq.fill(random.nextInt(10))(parts(random.nextInt(parts.size))).mkString
      assert(Try(parse(path)).failed.toOption.forall(_.isInstanceOf[HuggingFaceException]), path)
    }
  }
}
