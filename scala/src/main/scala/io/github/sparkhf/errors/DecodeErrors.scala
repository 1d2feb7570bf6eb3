package io.github.sparkhf.errors

import java.io.IOException
import java.util.concurrent.CancellationException

import scala.util.control.NonFatal

/** What a decoder throws when a file needs more memory than it may take. [[DecodeErrors]] adds the file's name. */
final class PastLimit(problem: String) extends IOException(problem)

/** Names the file when decoding it fails. */
object DecodeErrors {
  def reported[A](path: String, dataset: String, format: String)(decode: => A): A =
    try decode
    catch { case NonFatal(failure) => throw explain(failure, path, dataset, format) }

  /** A library may wrap what its input threw, and a store that is out of reach must not pass for a damaged file. */
  def explain(failure: Throwable, path: String, dataset: String, format: String): Throwable = {
    val causes = Iterator.iterate(failure)(_.getCause).takeWhile(_ != null)
    causes
      .collectFirst {
        case known @ (_: HuggingFaceException | _: CancellationException) => known
        case limit: PastLimit => tooLarge(limit, path, dataset, format)
      }
      .getOrElse(damaged(failure, path, dataset, format))
  }

  private def damaged(failure: Throwable, path: String, dataset: String, format: String) = new DataException(
    "HF_BAD_FILE",
    s"File '$path' of '$dataset' cannot be read as $format: ${summary(failure)}. If it is damaged, replace it, or " +
      "leave it out with the option data_files.",
    failure
  )

  private def tooLarge(failure: Throwable, path: String, dataset: String, format: String) = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"File '$path' of '$dataset' cannot be read as $format: ${summary(failure)}. If the file is sound, raise " +
      "spark.executor.memory and spark.driver.memory. If not, leave it out with the option data_files.",
    failure
  )

  private[errors] def summary(failure: Throwable): String =
    Option(failure.getMessage).getOrElse(failure.getClass.getSimpleName).take(300).replace('\n', ' ').stripSuffix(".")
}
