package io.github.sparkhf.options

import java.util.Locale

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.OptionErrors

/** The columns that a setting applies to, as pyarrow takes them: all, none, or some by their dotted paths. */
final case class ColumnChoice(all: Boolean, names: Seq[String] = Nil) {
  def includes(path: String): Boolean = all || names.exists(name => path == name || path.startsWith(name + "."))
}

/** The sizes between which content decides where a page ends. Each step of `normLevel` halves the spread. */
final case class Chunking(minBytes: Long = 256L << 10, maxBytes: Long = 1L << 20, normLevel: Int = 0)

/** How Parquet files are encoded. The options are spelt as pyarrow spells them. Travels to executors. */
final case class ParquetOptions(
    compression: String = "snappy",
    compressionLevel: Option[Int] = None,
    rowGroupRows: Option[Long] = None,
    chunking: Option[Chunking] = Some(Chunking()),
    pageBytes: Option[Long] = None,
    dictionary: ColumnChoice = ColumnChoice(all = true),
    dictionaryBytes: Int = 1 << 20,
    statistics: ColumnChoice = ColumnChoice(all = true),
    pageIndex: Boolean = true,
    pageChecksums: Boolean = false
)

object ParquetOptions {
  private val MaxPageBytes = 64L << 20
  private val Levels = Map("zstd" -> (-7 to 22), "gzip" -> (0 to 9))

  val Names: Seq[String] = Seq(
    "compression",
    "compression_level",
    "row_group_size",
    "use_content_defined_chunking",
    "data_page_size",
    "use_dictionary",
    "dictionary_pagesize_limit",
    "write_statistics",
    "write_page_index",
    "write_page_checksum"
  )

  /** The other arguments of pyarrow's writer, to which `pyspark_huggingface` passes its options. */
  private[options] val Refused: Map[String, String] = Seq(
    Seq("version", "data_page_version", "flavor", "use_compliant_nested_type", "writer_engine_version") ->
      "files always have the standard layout that every Parquet reader takes. Remove the option",
    Seq("coerce_timestamps", "allow_truncated_timestamps", "use_deprecated_int96_timestamps") ->
      "timestamps are stored in microseconds. Use date_trunc to round them",
    Seq("store_decimal_as_integer", "write_time_adjusted_to_utc") -> "cast the column to the type you want instead",
    Seq("use_byte_stream_split", "column_encoding") -> "choose encodings with use_dictionary and compression instead",
    Seq("write_batch_size", "max_rows_per_page") -> "use data_page_size or row_group_size instead",
    Seq("sorting_columns", "bloom_filter_options") ->
      "use sortWithinPartitions instead, after which statistics let readers skip pages",
    Seq("store_schema", "metadata_collector") -> "the schema is always stored. Use features to add to it",
    Seq("encryption_properties") -> "`datasets` could not read the files. Use private=true instead",
    Seq("filesystem") -> "name the repo or bucket in the path, and the Hub in endpoint"
  ).flatMap { case (names, reason) => names.map(_ -> reason) }.toMap

  private[options] def from(options: Options): ParquetOptions = {
    val usual = ParquetOptions()
    val compression = options.text("compression").map(_.trim.toLowerCase(Locale.ROOT)) match {
      case Some("none" | "uncompressed") => "none"
      case _ => options.oneOf("compression", Seq("snappy", "zstd", "gzip", "lz4", "none")).getOrElse(usual.compression)
    }
    val levels = Levels.get(compression)
    val expectedLevel = levels.fold("left out unless compression is zstd or gzip")(l => s"from ${l.head} to ${l.last}")
    def pageSize(name: String) = options.positiveLong(name).map(math.min(_, MaxPageBytes))
    ParquetOptions(
      compression,
      options.parsed(Seq("compression_level"), expectedLevel)(text => levels.get.find(_ == text.toInt).get),
      options.positiveLong("row_group_size"),
      chunking(options),
      pageSize("data_page_size"),
      columns(options, "use_dictionary"),
      pageSize("dictionary_pagesize_limit").fold(usual.dictionaryBytes)(_.toInt),
      columns(options, "write_statistics"),
      options.flag("write_page_index").getOrElse(usual.pageIndex),
      options.flag("write_page_checksum").getOrElse(usual.pageChecksums)
    )
  }

  private def columns(options: Options, name: String): ColumnChoice =
    options.literal(name).filter(_.isArray) match {
      case Some(list) => ColumnChoice(all = false, list.items.map(_.asText))
      case None =>
        ColumnChoice(options.parsed(Seq(name), "true, false or a list of columns")(_.toBoolean).getOrElse(true))
    }

  private def chunking(options: Options): Option[Chunking] = {
    val name = "use_content_defined_chunking"
    val usual = Chunking()
    options.literal(name).filter(_.isObject) match {
      case None => if (options.flag(name).getOrElse(true)) Some(usual) else None
      case Some(sizes) =>
        val chosen = Chunking(
          sizes.path("min_chunk_size").asLong(usual.minBytes),
          sizes.path("max_chunk_size").asLong(usual.maxBytes),
          sizes.path("norm_level").asInt
        )
        val known = sizes.entries.forall { case (key, value) =>
          Set("min_chunk_size", "max_chunk_size", "norm_level")(key) && value.isIntegralNumber
        }
        val ordered = 0 < chosen.minBytes && chosen.minBytes < chosen.maxBytes && chosen.maxBytes <= MaxPageBytes
        if (known && ordered && math.abs(chosen.normLevel) <= 8) Some(chosen)
        else throw OptionErrors.badChunking(name, MaxPageBytes)
    }
  }
}
