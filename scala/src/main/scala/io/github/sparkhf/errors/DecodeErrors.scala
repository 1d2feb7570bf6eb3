package io.github.sparkhf.errors

import java.util.concurrent.CancellationException

import scala.util.control.NonFatal

/** Names the file when decoding it fails. */
object DecodeErrors {
  def reported[A](path: String, dataset: String, format: String)(decode: => A): A =
    try decode
    catch { case NonFatal(failure) => throw explain(failure, path, dataset, format) }

  def explain(failure: Throwable, path: String, dataset: String, format: String): Throwable = failure match {
    case _: HuggingFaceException | _: CancellationException => failure
    case _ =>
      val cause = Option(failure.getMessage).getOrElse(failure.getClass.getSimpleName).take(300).stripSuffix(".")
      new DataException(
        "HF_BAD_FILE",
        s"File '$path' of '$dataset' cannot be read as $format: $cause. If it is damaged, replace it, or leave " +
          "it out with the option data_files.",
        failure
      )
  }
}
