package io.github.sparkhf.errors

/** A failure the user can act on. The message names the cause and the way out, and never holds a secret. */
class HuggingFaceException(message: String, cause: Throwable = null) extends RuntimeException(message, cause) {

  /**
   * A task's failure travels in Java's own classes: under Spark Connect, the loader that unpacks it cannot see ours.
   */
  protected def writeReplace(): AnyRef = HuggingFaceException.portable(this)
}

object HuggingFaceException {
  private val ChoicesShown = 30
  private val Label = s"${classOf[HuggingFaceException].getName}: "

  /** Ours among the causes of a failed job. */
  def within(failure: Throwable): Option[HuggingFaceException] =
    Iterator.iterate(failure)(_.getCause).takeWhile(_ != null).collectFirst {
      case own: HuggingFaceException => own
      case sent if String.valueOf(sent.getMessage).startsWith(Label) =>
        new HuggingFaceException(sent.getMessage.stripPrefix(Label), sent)
    }

  private def portable(error: Throwable): RuntimeException = {
    val text = if (error.isInstanceOf[HuggingFaceException]) Label + error.getMessage else error.toString
    val plain = new RuntimeException(text, Option(error.getCause).map(portable).orNull)
    plain.setStackTrace(error.getStackTrace)
    plain
  }

  /** The choices that exist, for a message, cut short when there are hundreds. */
  def choices(names: Iterable[String]): String = {
    val hidden = names.size - ChoicesShown
    val shown = names.take(ChoicesShown).map(name => s"'$name'").mkString(", ")
    if (names.isEmpty) "none" else if (hidden > 0) s"$shown and $hidden more" else shown
  }
}
