package io.github.sparkhf.read

import io.github.sparkhf.common.HuggingFaceException
import io.github.sparkhf.read.format.Format
import io.github.sparkhf.read.parquet.ParquetFormat

/** The formats, under the names that `datasets` has for them. */
object Formats {
  private val byName: Map[String, Format] = Map(
    "parquet" -> ParquetFormat
  )

  def apply(name: String): Format =
    byName.getOrElse(name, throw new HuggingFaceException(s"The format '$name' cannot be read."))

  /** What some format takes, so that an option which none does is refused before any request. */
  def allOptions: Seq[String] = byName.values.toSeq.flatMap(format => format.options ++ format.refusedOptions.keys)
}
