package io.github.sparkhf.errors

/**
 * A failure the user can act on. The message is one line that starts with the code, names the cause and the way out,
 * and never holds a secret. The subclass tells the kind of failure.
 *
 * It is an `IllegalArgumentException` because every PySpark turns those into a Python exception with just the message.
 * Spark Connect would add `getStackTrace` and `getCause` to that, so both are empty: the cause is kept as a suppressed
 * exception, and `printStackTrace` shows everything.
 *
 * @param code
 *   stands for what the user must do, such as `HF_SPLIT_NOT_FOUND`, and stays the same across releases
 */
abstract class HuggingFaceException private[errors] (val code: String, message: String, cause: Throwable)
    extends IllegalArgumentException(s"[$code] ${message.replaceAll("\\s*[\r\n]\\s*", " ")}") {

  if (cause != null) addSuppressed(cause)

  override def getStackTrace: Array[StackTraceElement] = Array.empty

  protected def writeReplace(): AnyRef = TaskErrors.pack(this, super.getStackTrace, cause)
}

object HuggingFaceException {
  private val ChoicesShown = 30

  /** Ours among the causes of a failed job, with the code and the kind that it had in the task. */
  def within(failure: Throwable): Option[HuggingFaceException] = failure match {
    case null => None
    case own: HuggingFaceException => Some(own)
    case other => TaskErrors.unpack(other).orElse(within(other.getCause))
  }

  /** Runs Spark jobs. If one fails with an error of ours, throws that error without Spark's many lines around it. */
  def unwrapping[A](jobs: => A): A =
    try jobs
    catch { case failure: Exception => throw within(failure).getOrElse(failure) }

  /** The choices that exist, for a message, cut short when there are hundreds. */
  def choices(names: Iterable[String]): String = {
    val hidden = names.size - ChoicesShown
    val shown = names.take(ChoicesShown).map(name => s"'$name'").mkString(", ")
    if (names.isEmpty) "none" else if (hidden > 0) s"$shown and $hidden more" else shown
  }
}
