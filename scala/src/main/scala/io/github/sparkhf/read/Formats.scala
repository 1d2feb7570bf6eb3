package io.github.sparkhf.read

import io.github.sparkhf.read.arrow.ArrowFormat
import io.github.sparkhf.read.csv.CsvFormat
import io.github.sparkhf.read.format.Format
import io.github.sparkhf.read.json.JsonFormat
import io.github.sparkhf.read.media.MediaFolderFormat
import io.github.sparkhf.read.parquet.ParquetFormat
import io.github.sparkhf.read.text.ConllFormat
import io.github.sparkhf.read.text.TextFormat
import io.github.sparkhf.read.text.XmlFormat
import io.github.sparkhf.read.webdataset.WebDatasetFormat

/** The formats, under the names that `datasets` has for them. */
object Formats {
  private val byName: Map[String, Format] = Map[String, Format](
    "parquet" -> ParquetFormat,
    "arrow" -> ArrowFormat,
    "json" -> JsonFormat,
    "csv" -> CsvFormat,
    "text" -> TextFormat,
    "xml" -> XmlFormat,
    "conll" -> ConllFormat,
    "webdataset" -> WebDatasetFormat
  ) ++ MediaFolderFormat.all(name => apply(name))

  def canDecode(name: String): Boolean = byName.contains(name)

  def apply(name: String): Format = byName(name)

  /** What some format takes, so that an option which none does is refused before any request. */
  def allOptions: Seq[String] = byName.values.toSeq.flatMap(format => format.options ++ format.refusedOptions.keys)
}
