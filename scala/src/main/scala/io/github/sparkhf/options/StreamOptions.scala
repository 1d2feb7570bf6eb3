package io.github.sparkhf.options

/** The options of `readStream`, beyond those of every read. */
final class StreamOptions(options: Options) {
  val maxFilesPerTrigger: Option[Int] = options.positiveLong("maxFilesPerTrigger").map(math.min(_, Int.MaxValue).toInt)

  /** Whether to read a rewritten file again, and not to stop. */
  val ignoreChanges: Boolean = options.flag("ignoreChanges").contains(true)

  /** Whether to pass over edits and overwrites, and give only appended rows. It outranks `ignoreChanges`. */
  val skipChangeCommits: Boolean = options.flag("skipChangeCommits").contains(true)

  /** Whether `skipChangeCommits` stops at appended rows that it cannot give. */
  val failOnDataLoss: Boolean = options.flag("failOnDataLoss").getOrElse(true)

  val ignoreDeletes: Boolean = options.flag("ignoreDeletes").contains(true) || ignoreChanges || skipChangeCommits

  /** Spark's default trigger asks every 10 ms, which would spend the user's quota of requests within a minute. */
  val minPollIntervalMs: Long = options.positiveLong("minPollIntervalMs").getOrElse(2000L)
}

object StreamOptions {
  val Names: Seq[String] =
    Seq(
      "maxFilesPerTrigger",
      "skipChangeCommits",
      "failOnDataLoss",
      "ignoreChanges",
      "ignoreDeletes",
      "minPollIntervalMs"
    )
}
