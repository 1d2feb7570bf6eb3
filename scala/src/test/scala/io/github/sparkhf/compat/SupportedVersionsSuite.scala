package io.github.sparkhf.compat

class SupportedVersionsSuite extends munit.FunSuite {
  private def refusal(spark: String, scala: String): String =
    intercept[UnsupportedOperationException](SupportedVersions.check(spark, scala)).getMessage

  private val spark3 = ("3.5.1-amzn-0", "2.12.17")
  private val spark4 = ("4.3.0-preview1", "2.13.18")
  private val (ours, theirs) = if (ThisJar.ScalaVersion.endsWith("12")) (spark3, spark4) else (spark4, spark3)

  test("a vendor's or a preview's suffix does not matter") {
    SupportedVersions.check(ours._1, ours._2)
  }

  test("the other jar's Spark is told which jar it needs") {
    assert(refusal(theirs._1, theirs._2).contains(s"needs spark-huggingface_${theirs._2.take(4)}"))
  }

  test("any other Spark or Scala is told what is supported") {
    val others = Seq("3.2.4" -> "2.12.15", "3.5.1" -> "2.13.8", "4.4.0" -> "2.13.18", "4.10.0" -> "2.13.18")
    for ((spark, scala) <- others)
      assert(refusal(spark, scala).contains(s"Spark $spark on Scala $scala. It supports Spark 3.3 to 3.5"))
  }
}
