package io.github.sparkhf.options

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.SplitExpression
import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.store.Location
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.Features

/** The options of a write, all checked when this is made. Stays on the driver. */
final class WriteOptions private (options: Options, movedTo: Option[Location] = None, login: Option[HubAccess] = None) {
  import WriteOptions._

  val access: HubAccess = login.getOrElse(options.access)

  val location: Location = movedTo.getOrElse {
    Location.parse(options.text("path").getOrElse(throw WriteErrors.noPath()), access.endpoint)
  }

  private val repo = location match {
    case repo: Location.Repo => Some(repo)
    case _ => None
  }

  val revision: Option[String] = Options.agreed("revision", repo.flatMap(_.revision), options.text("revision"))

  val config: Option[String] =
    Options.agreed("config", repo.flatMap(_.config), options.text("config", "subset")).map { name =>
      if (isConfigName(name)) name
      else throw WriteErrors.badConfigName(name)
    }

  private val namedSplit = Options.agreed("split", repo.flatMap(_.split), options.text("split"))

  def namesSplit: Boolean = namedSplit.isDefined

  val split: String = namedSplit.fold("train") { name =>
    if (isSplitName(name)) name
    else throw WriteErrors.badSplitName(name)
  }

  /** The folder for the files, from the option or from what follows a repo's name in the path. */
  val dataDir: Option[String] = {
    val parts = repo.map(_.path).filter(_.nonEmpty).toSeq ++ options.text("data_dir")
    if (movedTo.isDefined) Some("") else if (parts.isEmpty) None else Some(folder(parts))
  }

  val configColumn: Option[String] = options.text("config_column").filter(_.nonEmpty)
  val splitColumn: Option[String] = options.text("split_column").filter(_.nonEmpty)

  /** The options that name a column by which rows are routed, each with its column. */
  val routingColumns: Seq[(String, String)] =
    configColumn.map("config_column" -> _).toSeq ++ splitColumn.map("split_column" -> _)

  if (configColumn.isDefined && config.isDefined) throw RouteErrors.partGivenTwice("config")
  if (splitColumn.isDefined && namesSplit) throw RouteErrors.partGivenTwice("split")
  if (configColumn.isDefined && dataDir.isDefined) throw RouteErrors.configsInOneFolder()

  def isRouted: Boolean = routingColumns.nonEmpty

  /** The part of a routed write that goes to one split. Only the whole write has a `write_id`. */
  def forSplit(config: String, split: String): WriteOptions = {
    val names = configColumn.map(_ => "config" -> config) ++ splitColumn.map(_ => "split" -> split)
    val plain = Seq("config_column", "split_column", "write_id").foldLeft(options)(_.without(_))
    new WriteOptions(plain.including(names.toMap), movedTo, Some(access))
  }

  /** Whether the `data_dir` has become part of the location. */
  def isInsideDataDir: Boolean = movedTo.isDefined

  /** The same write, to the dataset whose root is the bucket's `data_dir`. Its files lie directly in that. */
  def insideDataDir: WriteOptions = location match {
    case Location.Bucket(id, path) =>
      new WriteOptions(options, Some(Location.Bucket(id, FileNames.join(path, dataDir.mkString))))
    case _ => this
  }

  val isPrivate: Boolean = options.flag("private").getOrElse(true)

  /** Whether the user asked for a private dataset, as opposed to leaving it to the default. */
  val mustBePrivate: Boolean = options.flag("private").contains(true)

  val createPullRequest: Boolean = options.flag("create_pr").getOrElse(false)
  val commitMessage: Option[String] = options.text("commit_message").map(_.trim).filter(_.nonEmpty)
  val commitDescription: Option[String] = options.text("commit_description")
  val writeId: Option[String] = options.text("write_id").filter(_.nonEmpty)

  /** Keys of the card to set, or to remove for `None`. */
  val card: Seq[(String, Option[JsonNode])] = options.value("card").toSeq.flatMap(Card.metadata)

  val maxOperationsPerCommit: Int =
    options.positiveLong("max_operations_per_commit").fold(1000)(math.min(_, Int.MaxValue).toInt)
  val maxBytesPerFile: Long = options.positiveLong("max_bytes_per_file").getOrElse(500000000L)
  val maxRowsPerFile: Long = options.positiveLong("maxRecordsPerFile").getOrElse(Long.MaxValue)
  val parquet: ParquetOptions = ParquetOptions.from(options)

  /** One of the passed options that only Parquet files have a use for. */
  val parquetOption: Option[String] = ParquetOptions.Names.find(options.isPassed)

  val fileFormat: Option[FileFormat] = options.oneOf("file_format", FileFormat.All.map(_.extension)).flatMap { name =>
    FileFormat.All.find(_.extension == name)
  }

  /** Features for some or all of the columns. */
  val features: Features = options.value("features").fold(Features(Nil)) { value =>
    if (value.isObject) FeatureJson.readAll(value)
    else throw WriteErrors.featuresNotAMap()
  }

  val partitionBy: Seq[String] = {
    val names = Seq("partition_by", PartitionColumns)
    val listed = options.literal(names: _*).filter(_.isArray).map(_.items.map(_.asText))
    listed.getOrElse(options.text(names: _*).toVector.flatMap(_.split(',')).map(_.trim).filter(_.nonEmpty))
  }

  /** Whether an overwrite replaces only the partitions that it writes, if the option says. */
  val dynamicOverwrite: Option[Boolean] =
    options.oneOf("partitionOverwriteMode", Seq("static", "dynamic")).map(_ == "dynamic")

  /** A passed option that says how files are to be cut or encoded within their partitions. */
  def layoutOption: Option[String] = Names.diff(WithoutLayout).find(options.isPassed)

  location match {
    case _: Location.Folder =>
      throw WriteErrors.notOnTheHub()
    case Location.Bucket(_, path) =>
      folder(Seq(path))
      if (revision.isDefined || createPullRequest)
        throw WriteErrors.branchOfBucket()
      if (!access.xetEnabled) throw WriteErrors.bucketWithoutXet()
    case _ =>
  }
  if (access.token.isEmpty)
    throw WriteErrors.noToken()
}

object WriteOptions {

  /** Where Spark puts the columns of `partitionBy`. */
  val PartitionColumns = "__partition_columns"

  private val Reserved = Set(".", "..", ".git", ".cache")

  /** The options that say nothing of how files are cut or encoded. */
  private val WithoutLayout = Seq(
    "config",
    "subset",
    "split",
    "split_column",
    "config_column",
    "data_dir",
    "revision",
    "token",
    "endpoint",
    "max_wait",
    "private",
    "create_pr",
    "commit_message",
    "commit_description",
    "write_id",
    "features",
    "card",
    "partition_by",
    "partitionOverwriteMode",
    "max_operations_per_commit"
  )

  private val Names =
    ParquetOptions.Names ++ WithoutLayout ++ Seq(
      "file_format",
      "max_bytes_per_file",
      "maxRecordsPerFile"
    )

  /** Spark adds these itself. */
  private val FromSpark = Seq(PartitionColumns, "checkpointLocation", "queryName")

  private val Refused = ParquetOptions.Refused ++ Map(
    "data_files" -> "a write names its own files. Choose their folder with data_dir",
    "config_name" -> "use config",
    "path_in_repo" -> "use data_dir",
    "max_shard_size" -> "use max_bytes_per_file",
    "num_shards" -> "use repartition, since each task writes its own files",
    "mergeSchema" -> "the files of a config share one schema. Change it with ALTER TABLE, or overwrite all its splits with split_column"
  )

  def apply(values: Map[String, String]): WriteOptions = {
    val own = values.filterNot { case (name, _) => FromSpark.exists(_.equalsIgnoreCase(name)) }
    Options(own).refuseUnknown(Names, "writing", Refused)
    new WriteOptions(Options(values))
  }

  def isConfigName(name: String): Boolean = name.matches("""[^<>:/\\|?*\p{Cntrl}]{1,200}""") && !Reserved(name)

  def isSplitName(name: String): Boolean = SplitExpression.isValidName(name) && name != "all" && name.length <= 100

  private def folder(parts: Seq[String]): String = {
    val segments = parts.flatMap(_.split('/')).filter(segment => segment.nonEmpty && segment != ".")
    segments.find(!isPlainName(_)).foreach(bad => throw WriteErrors.badFolderName(bad))
    segments.mkString("/")
  }

  private def isPlainName(name: String): Boolean =
    !Reserved(name) && !name.endsWith("..") && !name.contains("::") &&
      !name.exists(char => char.isControl || "*?\\".contains(char))
}
