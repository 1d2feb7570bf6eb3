package io.github.sparkhf.options

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.OptionErrors
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.Features

/** The options of every read, whatever the format. */
final class ReadOptions(val all: Options) {
  val paths: Seq[String] = ReadOptions.paths(all)
  if (paths.isEmpty || paths.exists(_.trim.isEmpty)) throw OptionErrors.noPath()

  val config: Option[String] = named("config", "subset", "name")
  val split: Option[String] = named("split")
  val revision: Option[String] = named("revision")
  val dataDir: Option[String] = named("data_dir").filter(_ != "None")
  val dataFiles: Option[JsonNode] = all.value("data_files")
  val features: Option[Features] = all.value("features").map(FeatureJson.readAll)

  private def named(names: String*): Option[String] = all.text(names: _*).filter(_.nonEmpty)
}

object ReadOptions {

  /** The option by which the Python package tells one `load` from another. */
  val LoadId: String = "load_id"

  val Known: Seq[String] =
    "config subset name split data_dir data_files revision token endpoint columns filters features labels list_splits"
      .split(' ')
      .toSeq ++ Seq("cache", "max_wait", "hive_partitioning") ++ StreamOptions.Names

  /** Parameters of `load_dataset` that cannot change the rows. */
  val Ignored: Seq[String] =
    ("streaming cache_dir num_proc keep_in_memory save_infos download_mode download_config verification_mode " +
      "trust_remote_code writer_batch_size").split(' ').toSeq

  /** Those that pass, but are not offered as choices. */
  val Unlisted: Seq[String] = Ignored :+ "paths"

  val Refused: Map[String, String] = Map(
    "storage_options" -> "set the options token and endpoint for the Hub, or spark.hadoop.* settings for other stores",
    "use_auth_token" -> "use the option token"
  )

  /** Spark passes one path as `path`, and several as a JSON list in `paths`. */
  def paths(options: Options): Seq[String] =
    options.text("path").toSeq ++ options.value("paths").toSeq.flatMap(_.itemsOrSelf).map(_.asText)

  /** The names in `columns`, which the card may give too: a list, or text with commas between them. */
  def columns(options: Options, existing: Set[String]): Option[Seq[String]] =
    options.value("columns").map { value =>
      val text = if (value.isTextual) value.asText else options.text("columns").get
      if (value.isArray) value.items.map(_.asText)
      else if (existing(text)) Seq(text)
      else text.split(',').toSeq.map(_.trim)
    }
}
