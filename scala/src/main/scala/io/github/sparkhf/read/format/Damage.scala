package io.github.sparkhf.read.format

import java.util.concurrent.CancellationException

import scala.util.control.NonFatal

import io.github.sparkhf.common.HuggingFaceException
import io.github.sparkhf.store.DataFile

/** Names the file when decoding it fails. */
object Damage {
  def reported[A](file: DataFile, dataset: String, format: String)(decode: => A): A =
    try decode
    catch { case NonFatal(failure) => throw explain(failure, file, dataset, format) }

  def explain(failure: Throwable, file: DataFile, dataset: String, format: String): Throwable = failure match {
    case _: HuggingFaceException | _: CancellationException => failure
    case _ =>
      val cause = Option(failure.getMessage).getOrElse(failure.getClass.getSimpleName).take(300).stripSuffix(".")
      new HuggingFaceException(
        s"File '${file.path}' of '$dataset' cannot be read as $format: $cause. If it is damaged, replace it, or leave " +
          "it out with the option data_files.",
        failure
      )
  }
}
