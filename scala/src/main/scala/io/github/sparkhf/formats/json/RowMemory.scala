package io.github.sparkhf.formats.json

import com.fasterxml.jackson.core.JsonProcessingException

/** JSON that is valid, but past one of our limits. */
private final class PastJsonLimit(problem: String) extends JsonProcessingException(problem)

/**
 * Estimates what one row takes in memory while it is built. Two bytes of JSON can become fifty, so a limit on the text
 * alone would let a small file end the JVM.
 */
private final class RowMemory {
  private var taken = 0L

  def reset(): Unit = taken = 0L

  def take(bytes: Long): Unit = {
    taken += bytes
    RowMemory.check(taken)
  }
}

private object RowMemory {
  private val MaxBytes = Runtime.getRuntime.maxMemory / 3

  /** A slot in a struct or list, with its copy in Spark's own row. */
  final val SlotBytes = 24

  /** The object that holds a number, and the objects that hold any other value. */
  final val NumberBytes = 24
  final val ObjectBytes = 80

  /** A character, over the copies that are made of it. */
  final val CharBytes = 5

  def check(bytes: Long): Unit =
    if (bytes > MaxBytes)
      throw new PastJsonLimit(s"a row needs more than the limit of a third of the JVM's memory (${MaxBytes >> 20} MiB)")
}
