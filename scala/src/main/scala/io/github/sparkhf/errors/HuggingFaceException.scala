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
class HuggingFaceException private[errors] (val code: String, message: String, cause: Throwable)
    extends IllegalArgumentException(s"[$code] ${message.replaceAll("\\s*[\r\n]\\s*", " ")}") {

  def this(message: String, cause: Throwable = null) = this("HF_ERROR", message, cause)

  if (cause != null) addSuppressed(cause)

  override def getStackTrace: Array[StackTraceElement] = Array.empty

  /**
   * A task's failure travels in Java's own classes: under Spark Connect, the loader that unpacks it cannot see ours.
   */
  protected def writeReplace(): AnyRef = {
    val text = s"${HuggingFaceException.kindOf(this).getName}: $getMessage"
    HuggingFaceException.plain(text, super.getStackTrace, cause)
  }
}

object HuggingFaceException {
  private val ChoicesShown = 30
  private val SentByTask = """(?s)io\.github\.sparkhf\.errors\.(\w+): \[(HF_\w+)\] (.*)""".r

  /** Ours among the causes of a failed job, with the code and the kind that it had in the task. */
  def within(failure: Throwable): Option[HuggingFaceException] =
    Iterator.iterate(failure)(_.getCause).takeWhile(_ != null).map(restore).collectFirst { case Some(own) => own }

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

  private def restore(error: Throwable): Option[HuggingFaceException] =
    (error, String.valueOf(error.getMessage)) match {
      case (own: HuggingFaceException, _) => Some(own)
      case (_, SentByTask(kind, code, reason)) =>
        Some(kind match {
          case "UsageException" => new UsageException(code, reason, error)
          case "AccessException" => new AccessException(code, reason, error)
          case "DataException" => new DataException(code, reason, error)
          case "ConflictException" => new ConflictException(code, reason, error)
          case "UnavailableException" => new UnavailableException(code, reason, error)
          case _ => new HuggingFaceException(code, reason, error)
        })
      case _ => None
    }

  private def kindOf(error: HuggingFaceException): Class[_] = error match {
    case _: UsageException => classOf[UsageException]
    case _: AccessException => classOf[AccessException]
    case _: DataException => classOf[DataException]
    case _: ConflictException => classOf[ConflictException]
    case _: UnavailableException => classOf[UnavailableException]
    case _ => classOf[HuggingFaceException]
  }

  private def plain(text: String, stack: Array[StackTraceElement], cause: Throwable): RuntimeException = {
    val plainCause = if (cause == null) null else plain(cause.toString, cause.getStackTrace, cause.getCause)
    val result = new RuntimeException(text, plainCause)
    result.setStackTrace(stack)
    result
  }
}
