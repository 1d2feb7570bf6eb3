package io.github.sparkhf.hub.http

/** Turns the times that the connector counts in into real ones. They differ only in tests, which cannot wait. */
object TimeScale {
  def pause(millis: Long): Long = scaled(millis, "sparkhf.pauseScale")

  def timeout(millis: Long): Long = scaled(millis, "sparkhf.timeoutScale")

  /** The time since `System.nanoTime` gave `start`, as a timeout counts it. */
  def timeoutSince(start: Long): Long = (System.nanoTime() - start) / timeout(1000000)

  private def scaled(millis: Long, property: String): Long =
    (millis * System.getProperty(property, "1").toDouble).toLong
}
