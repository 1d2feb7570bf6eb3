package io.github.sparkhf.errors

import java.util.Collections
import java.util.{Map => JavaMap}

/**
 * Carries an error from a task to the driver in classes that are not ours: under Spark Connect and `ADD JAR`, the class
 * loader that unpacks a task's failure cannot see ours.
 */
private object TaskErrors {
  private val Packed = """(?s)io\.github\.sparkhf\.errors\.(\w+): \[(HF_\w+)\] (.*)""".r

  // Spark 4 fails a job with the task's own exception, without many lines around it, if that is one of Spark's errors.
  // Spark 3 does not, and lacks this constructor.
  private val RaisedByUser = "_LEGACY_ERROR_USER_RAISED_EXCEPTION"
  private lazy val sparkError = Class
    .forName("org.apache.spark.SparkIllegalArgumentException")
    .getConstructors
    .find(_.getParameterTypes.toSeq == Seq(classOf[String], classOf[JavaMap[_, _]]))

  // In the serialized form of a Throwable, this stands for a stack that cannot be set. Otherwise Spark would add the
  // driver's, and Spark Connect would show it. The task's own stack is in the suppressed exception.
  private val NoStack = new StackTraceElement("", "", null, Int.MinValue)

  def pack(error: HuggingFaceException, stack: Array[StackTraceElement], cause: Throwable): Throwable = {
    val packed = plain(s"${kindOf(error).getName}: ${error.getMessage}", stack, cause)
    sparkError match {
      case None => packed
      case Some(constructor) =>
        val parameters = Collections.singletonMap("errorMessage", error.getMessage)
        val outer = constructor.newInstance(RaisedByUser, parameters).asInstanceOf[Throwable]
        outer.setStackTrace(Array(NoStack))
        outer.addSuppressed(packed)
        outer
    }
  }

  def unpack(sent: Throwable): Option[HuggingFaceException] = {
    val isSparkError = sent.getClass.getSimpleName == "SparkIllegalArgumentException"
    val candidates = if (isSparkError) sent.getSuppressed.toSeq else Seq(sent)
    candidates.map(_.getMessage).collectFirst {
      case Packed("UsageException", code, reason) => new UsageException(code, reason, sent)
      case Packed("AccessException", code, reason) => new AccessException(code, reason, sent)
      case Packed("DataException", code, reason) => new DataException(code, reason, sent)
      case Packed("ConflictException", code, reason) => new ConflictException(code, reason, sent)
      case Packed("UnavailableException", code, reason) => new UnavailableException(code, reason, sent)
    }
  }

  private def kindOf(error: HuggingFaceException): Class[_] = error match {
    case _: UsageException => classOf[UsageException]
    case _: AccessException => classOf[AccessException]
    case _: DataException => classOf[DataException]
    case _: ConflictException => classOf[ConflictException]
    case _ => classOf[UnavailableException]
  }

  private def plain(text: String, stack: Array[StackTraceElement], cause: Throwable): RuntimeException = {
    val plainCause = if (cause == null) null else plain(cause.toString, cause.getStackTrace, cause.getCause)
    val result = new RuntimeException(text, plainCause)
    result.setStackTrace(stack)
    result
  }
}
