package io.github.sparkhf.common

/** A failure the user can act on. The message names the cause and the way out, and never holds a secret. */
class HuggingFaceException(message: String, cause: Throwable = null) extends RuntimeException(message, cause)

object HuggingFaceException {
  private val ChoicesShown = 30

  /** The choices that exist, for a message, cut short when there are hundreds. */
  def choices(names: Iterable[String]): String = {
    val hidden = names.size - ChoicesShown
    val shown = names.take(ChoicesShown).map(name => s"'$name'").mkString(", ")
    if (names.isEmpty) "none" else if (hidden > 0) s"$shown and $hidden more" else shown
  }
}
