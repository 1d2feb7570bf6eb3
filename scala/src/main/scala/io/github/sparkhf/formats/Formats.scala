package io.github.sparkhf.formats

import io.github.sparkhf.formats.api.Format
import io.github.sparkhf.formats.arrow.ArrowFormat
import io.github.sparkhf.formats.csv.CsvFormat
import io.github.sparkhf.formats.json.JsonFormat
import io.github.sparkhf.formats.media.MediaFolderFormat
import io.github.sparkhf.formats.parquet.ParquetFormat
import io.github.sparkhf.formats.text.ConllFormat
import io.github.sparkhf.formats.text.TextFormat
import io.github.sparkhf.formats.text.XmlFormat
import io.github.sparkhf.formats.webdataset.WebDatasetFormat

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
