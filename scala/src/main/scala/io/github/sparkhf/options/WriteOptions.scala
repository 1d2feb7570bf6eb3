package io.github.sparkhf.options

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.SplitExpression
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.store.Location
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.Features

/** The options of a write, all checked when this is made. Stays on the driver. */
final class WriteOptions private (options: Options) {
  import WriteOptions._

  val access: HubAccess = options.access

  val location: Location = Location.parse(
    options.text("path").getOrElse(refuse("Name the dataset to write, as in save(\"user/name\").")),
    access.endpoint
  )

  private val repo = Some(location).collect { case repo: Location.Repo => repo }

  val revision: Option[String] = Options.agreed("revision", repo.flatMap(_.revision), options.text("revision"))

  val config: Option[String] =
    Options.agreed("config", repo.flatMap(_.config), options.text("config", "subset")).map { name =>
      if (name.matches("""[^<>:/\\|?*\p{Cntrl}]{1,200}""") && !Reserved(name)) name
      else refuse(s"'$name' cannot name a config. Leave out the characters <>:/\\|?*.")
    }

  val split: String = Options.agreed("split", repo.flatMap(_.split), options.text("split")).fold("train") { name =>
    if (SplitExpression.isValidName(name) && name != "all" && name.length <= 100) name
    else refuse(s"'$name' cannot name a split. Use letters, digits, '_' and '.', and not the name 'all'.")
  }

  /** The folder for the files, from the option or from what follows a repo's name in the path. */
  val dataDir: Option[String] =
    Some(repo.map(_.path).filter(_.nonEmpty).toSeq ++ options.text("data_dir")).filter(_.nonEmpty).map(folder)

  val isPrivate: Boolean = options.flag("private").getOrElse(true)
  val createPullRequest: Boolean = options.flag("create_pr").getOrElse(false)
  val commitMessage: Option[String] = options.text("commit_message").map(_.trim).filter(_.nonEmpty)
  val commitDescription: Option[String] = options.text("commit_description")
  val writeId: Option[String] = options.text("write_id").filter(_.nonEmpty)

  val maxOperationsPerCommit: Int =
    options.positiveLong("max_operations_per_commit").fold(1000)(math.min(_, Int.MaxValue).toInt)
  val maxBytesPerFile: Long = options.positiveLong("max_bytes_per_file").getOrElse(500000000L)
  val maxRowsPerFile: Long = options.positiveLong("maxRecordsPerFile").getOrElse(Long.MaxValue)
  val parquet: ParquetOptions = ParquetOptions.from(options)

  /** Features for some or all of the columns. */
  val features: Features = options.value("features").fold(Features(Nil)) { value =>
    if (value.isObject) FeatureJson.readAll(value)
    else refuse("Option 'features' must map columns to features. In Python, pass json.dumps(features.to_dict()).")
  }

  val partitionBy: Seq[String] = {
    val names = Seq("partition_by", PartitionColumns)
    val listed = options.literal(names: _*).filter(_.isArray).map(_.items.map(_.asText))
    listed.getOrElse(options.text(names: _*).toVector.flatMap(_.split(',')).map(_.trim).filter(_.nonEmpty))
  }

  /** Whether an overwrite replaces only the partitions that it writes, if the option says. */
  val dynamicOverwrite: Option[Boolean] =
    options.oneOf("partitionOverwriteMode", Seq("static", "dynamic")).map(_ == "dynamic")

  location match {
    case _: Location.Folder =>
      refuse(
        "Only repos and buckets can be written, as 'user/name' or 'buckets/user/name'. For a folder, use write.parquet."
      )
    case Location.Bucket(_, path) =>
      folder(Seq(path))
      if (revision.isDefined || createPullRequest)
        refuse("A bucket has no branches or pull requests. Leave out 'revision' and 'create_pr', or write to a repo.")
      if (!access.xetEnabled) refuse("Buckets take uploads only by Xet. Unset HF_HUB_DISABLE_XET.")
    case _ =>
  }
  if (access.token.isEmpty)
    refuse("Writing needs a write token. Set the option 'token' or HF_TOKEN, or run `hf auth login` on the driver.")
}

object WriteOptions {

  /** Where Spark puts the columns of `partitionBy`. */
  val PartitionColumns = "__partition_columns"

  private val Reserved = Set(".", "..", ".git", ".cache")

  private val Names = ParquetOptions.Names ++ Seq(
    "config",
    "subset",
    "split",
    "data_dir",
    "revision",
    "token",
    "endpoint",
    "private",
    "create_pr",
    "commit_message",
    "commit_description",
    "write_id",
    "features",
    "partition_by",
    "partitionOverwriteMode",
    "max_bytes_per_file",
    "maxRecordsPerFile",
    "max_operations_per_commit"
  )

  /** Spark adds these itself. */
  private val FromSpark = Seq(PartitionColumns, "checkpointLocation", "queryName")

  private val Refused = ParquetOptions.Refused ++ Map(
    "data_files" -> "a write names its own files. Choose their folder with data_dir",
    "config_name" -> "use config",
    "path_in_repo" -> "use data_dir",
    "max_shard_size" -> "use max_bytes_per_file",
    "num_shards" -> "use repartition, since each task writes its own files",
    "mergeSchema" -> "the files of a config share one schema. Overwrite the split, or write to another config"
  )

  def apply(values: Map[String, String]): WriteOptions = {
    val own = values.filterNot { case (name, _) => FromSpark.exists(_.equalsIgnoreCase(name)) }
    Options(own).refuseUnknown(Names, "writing", Refused)
    new WriteOptions(Options(values))
  }

  private def refuse(message: String): Nothing = throw new HuggingFaceException(message)

  private def folder(parts: Seq[String]): String = {
    val segments = parts.flatMap(_.split('/')).filter(segment => segment.nonEmpty && segment != ".")
    for (
      bad <- segments.find(s =>
        Reserved(s) || s.endsWith("..") || s.contains("::") || s.exists("*?\\".contains(_)) || s.exists(_.isControl)
      )
    )
      refuse(s"Cannot write into a folder named '$bad'. Name a plain folder inside the dataset, without wildcards.")
    segments.mkString("/")
  }
}
