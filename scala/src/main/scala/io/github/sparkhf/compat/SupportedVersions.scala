package io.github.sparkhf.compat

/** Runs on any Spark and Scala, so it uses neither our other classes nor Scala's collections. */
object SupportedVersions {

  /** Call this first in every entry point. */
  def check(): Unit = check(org.apache.spark.SPARK_VERSION, scala.util.Properties.versionNumberString)

  private[compat] def check(spark: String, scala: String): Unit = {
    val found = s"Spark $spark on Scala $scala"
    val needed =
      if (spark.matches("""3\.[345]\b.*""")) "2.12" else if (spark.matches("""4\.[0-3]\b.*""")) "2.13" else ""
    if (needed.isEmpty || !scala.startsWith(needed))
      throw new UnsupportedOperationException(
        s"spark-huggingface does not support $found. " +
          "It supports Spark 3.3 to 3.5 on Scala 2.12, and Spark 4.0 to 4.3 on Scala 2.13."
      )
    if (needed != ThisJar.ScalaVersion)
      throw new UnsupportedOperationException(
        s"This is spark-huggingface_${ThisJar.ScalaVersion}, but $found needs spark-huggingface_$needed. " +
          "The _2.12 jar supports Spark 3.3 to 3.5, and the _2.13 jar Spark 4.0 to 4.3."
      )
  }
}
