package io.github.sparkhf.write.plan

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.UsageException
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.EditLog
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features

/** A dataset at one moment, seen from the split that is being written. Lives on the driver. */
private[write] final class DatasetState(val snapshot: Snapshot, val request: WriteRequest) {
  private val options = request.options

  // Rows that name their configs may go to any, and one listing serves all.
  if (options.configColumn.isDefined) snapshot.list("")

  /** Whether one request lists all files. Of a larger dataset, only the folders that matter are listed. */
  val isListedWhole: Boolean = snapshot.firstFiles("").isLast

  // One look-up answers all that planning and publishing ask about single files.
  snapshot.find(
    Card.FileNames ++ request.receipt.map(_.path) ++ Seq(".gitignore", EditLog.Path) ++ pathsOnWayToDataDir
  )

  val card: Card = Card.load(snapshot)
  val layout = new DatasetLayout(snapshot, card)

  /** A write that names no config goes to the one whose files a read of the same path takes. */
  val configName: String =
    options.config.orElse(configInDataDir).orElse(layout.defaultConfig).getOrElse(Card.DefaultConfig)

  val config: Option[ResolvedConfig] = layout.config(configName)

  /** The folder that the options or the card give the config, or else the usual one. */
  val folder: String = options.dataDir.getOrElse {
    if (dataDirOf(configName).nonEmpty) dataDirOf(configName) else FileNames.usualFolder(configName)
  }

  private[plan] val configs: Seq[ResolvedConfig] = layout.configNames.flatMap(layout.config)

  /** The splits of all configs. A config is left out if it would have to be listed and this write cannot affect it. */
  val splits: Seq[ExistingSplit] = configs.filterNot(isOutOfReach).flatMap(splitsOf)

  val own: Option[ExistingSplit] = splits.find(split => split.config.name == configName && split.name == options.split)
  val others: Seq[ExistingSplit] = splits.filterNot(own.contains)
  val siblings: Seq[ExistingSplit] = others.filter(split => split.config.name == configName && split.files.nonEmpty)
  val ownFiles: Seq[DataFile] = own.map(_.files).getOrElse(Nil)

  /** The format of the new files: the option's, or else JSON Lines if they join JSON files, or else Parquet. */
  val format: FileFormat = options.fileFormat.getOrElse(if (joinsJson) FileFormat.JsonLines else FileFormat.Parquet)

  /** Those of all splits of the config. */
  lazy val configFiles: Seq[DataFile] = (ownFiles ++ siblings.flatMap(_.files)).distinct

  /** Those of the written split, which must have files. */
  lazy val ownFeatures: Features = featuresOf(own.get)

  val label: String = s"${DatasetState.label(configName, options.split)} of ${snapshot.name}"

  /** The written split, if the card names its files. */
  val declaredOwn: Option[ExistingSplit] = own.filterNot(_.config.isInferred)

  /** The first choice for new files: beside the split's old ones, or else beside those of its config. */
  val firstFolder: String = {
    val neighbour = if (request.keepsRows) ownFiles.lastOption else ownFiles.headOption
    if (options.dataDir.isDefined || config.forall(_.isInferred)) folder
    else neighbour.map(ShardPaths.folderAbove(_, options.split)).orElse(siblingsFolder).getOrElse(folder)
  }

  /** The same write's view of the dataset at another moment. */
  def at(other: Snapshot): DatasetState = if (other eq snapshot) this else new DatasetState(other, request)

  /** The columns by which the written split's files are partitioned. */
  def ownPartitionColumns: Seq[String] = Partitions.commonColumns(ownFiles, request.schema.names.toSeq)

  /** Where a first file would go if nothing stood in its way. */
  def usualPath: String = firstShardIn(firstFolder)

  /** The files that an overwrite keeps, because its `data_dir` is only one of the folders that make up the split. */
  val outsideDataDir: Seq[DataFile] = {
    val (inside, outside) = ownFiles.partition(file => options.dataDir.forall(FileNames.isInside(file.path, _)))
    val isPartOfSplit = inside.nonEmpty || declaredOwn.exists(_.takes(usualPath))
    if (request.mode == WriteMode.Overwrite && isPartOfSplit) outside.filterNot(FileNames.isPlaceholder) else Nil
  }

  private[plan] val overlaps = new Overlaps(this)

  /** The splits of other configs that gain or lose files with the written one. */
  def followers: Seq[ExistingSplit] = overlaps.followers

  /** The splits whose schema the new rows must share. */
  val binding: Seq[ExistingSplit] = {
    val keepsOwnFiles = request.keepsRows && ownFiles.nonEmpty || outsideDataDir.nonEmpty
    val staying = siblings.filterNot(isAlsoReplaced).toSet
    val inConfig = splits.filter(split => staying(split) || own.contains(split) && keepsOwnFiles)
    inConfig ++ overlaps.followers.filter(_.files.nonEmpty)
  }

  /** A config that spans the written split can hold that split's present schema, whatever its own is. */
  lazy val boundFeatures: Option[Features] = binding.headOption.map { first =>
    featuresOf(if (overlaps.followers.contains(first) && ownFiles.nonEmpty) own.get else first)
  }

  /** The types in a Parquet file of those that bind the write, whatever the card says. */
  lazy val storedFeatures: Option[Features] =
    binding.flatMap(_.files.headOption).find(_.name.endsWith(".parquet")).map { file =>
      PendingSnapshot.featuresOf(snapshot, file).getOrElse(Footers.features(snapshot, file))
    }

  /** The `data_dir` that the card gives a config, or the root. */
  def dataDirOf(config: String): String = {
    val stated = card.configs.toMap.get(config).flatMap(_.text("data_dir")).getOrElse("")
    stated.split('/').filterNot(Set("", ".")).mkString("/")
  }

  /** The files in the folder, and those around it if they are known. */
  def filesAround(folder: String): Seq[DataFile] = snapshot.list(if (isListedWhole) "" else folder)

  def isData(file: DataFile): Boolean = DataFormat.isData(file.name, anyCase = false)

  def hasReceipt: Boolean = request.receipt.exists(_.isIn(snapshot, configSpellings))

  /** The receipt of a write that names no config is kept under the name `default`. */
  private def configSpellings: Seq[String] =
    if (layout.defaultConfig.contains(configName)) Seq(configName, Card.DefaultConfig) else Seq(configName)

  /** As `datasets` finds them: in the card, or else in the first file. */
  def featuresOf(split: ExistingSplit): Features =
    split.config.features.orElse(PendingSnapshot.featuresOf(snapshot, split.files.head)).getOrElse {
      if (FileFormat.JsonLines.includes(split.files.head)) JsonFeatures.inferred(snapshot, split.config, split.name)
      else Footers.features(snapshot, split.files.head)
    }

  /** Whether the same commit goes on to replace all of the split's files, and no other config shares them. */
  private[plan] def isAlsoReplaced(split: ExistingSplit): Boolean =
    request.alsoReplaced(split.config.name -> split.name) && {
      val elsewhere = others.filter(_.config.name != split.config.name)
      split.files.forall { file =>
        options.dataDir.forall(FileNames.isInside(file.path, _)) && !elsewhere.exists(_.holds(file.path))
      }
    }

  private def joinsJson: Boolean = {
    def isJson(files: Seq[DataFile]) = files.nonEmpty && files.forall(FileFormat.JsonLines.includes)
    val inConfig = siblings.flatMap(_.files) ++ (if (request.keepsRows) ownFiles else Nil)
    if (inConfig.nonEmpty) isJson(inConfig)
    else if (!ownFiles.forall(FileFormat.JsonLines.includes)) false
    else if (isListedWhole) isJson(others.flatMap(_.files))
    else configs.find(_.name != configName).exists(other => isJson(sampleOf(other).flatMap(_.files)))
  }

  /** A config other than the written one has no splits if its patterns cannot be read. */
  private def splitsOf(config: ResolvedConfig): Seq[ExistingSplit] = {
    val patterns = if (config.name == configName) config.patterns else patternsIfSound(config)
    patterns.map { case (name, globs) => new ExistingSplit(config, name, globs) }.filterNot(isCardAsset)
  }

  /** The config's splits with the first of their files, from which `datasets` too tells the format. */
  private[plan] def sampleOf(other: ResolvedConfig): Seq[ExistingSplit] =
    if (isListedWhole) splitsOf(other)
    else {
      val folders = DatasetState.ifSound(other.folders).take(DatasetState.SampledFolders)
      val named = if (other.isInferred) Nil else patternsIfSound(other).flatMap(_._2.flatMap(_.literal).headOption)
      val files = folders.flatMap(snapshot.firstFiles(_).items) ++ snapshot.find(named)
      new DatasetLayout(new InMemorySnapshot(snapshot, files.distinct), card).config(other.name).toSeq.flatMap(splitsOf)
    }

  /** New files go to the config's own folders, to those beside or above them, or onto a shelf of the split. */
  private def isOutOfReach(other: ResolvedConfig): Boolean =
    !isListedWhole && other.isInferred && other.name != configName && {
      val base = dataDirOf(other.name)
      val own = config.toSeq.flatMap(_.folders) ++ Seq(folder, s"$configName-${options.split}")
      val isPlain = !base.exists("*?[".contains(_)) && !base.contains("..")
      isPlain && !own.exists(FileNames.areNested(_, base)) && !base.split('/').exists(_.startsWith(options.split))
    }

  private[plan] def pathsOnWayToDataDir: Seq[String] = ancestors(options.dataDir.mkString + "/").filter(_.nonEmpty)

  private def patternsIfSound(config: ResolvedConfig): Seq[(String, Seq[Glob])] = DatasetState.ifSound(config.patterns)

  /** The config whose files all lie in the `data_dir`, if there is just one. */
  private def configInDataDir: Option[String] = options.dataDir.filter(_.nonEmpty).flatMap { dataDir =>
    val near = card.configs.map(_._1).flatMap(layout.config).filter { config =>
      DatasetState.ifSound(config.folders).exists(FileNames.areNested(_, dataDir))
    }
    val matching = near.filter { config =>
      val folders = patternsIfSound(config).flatMap { case (split, globs) => globs.map(split -> _.folder) }
      folders.nonEmpty && folders.forall { case (split, at) => at == dataDir || at == FileNames.join(dataDir, split) }
    }
    if (matching.size == 1) Some(matching.head.name) else None
  }

  /** The folder that the config's other splits share, unless one of them would take the new files there. */
  private def siblingsFolder: Option[String] =
    siblings.map(split => ShardPaths.folderAbove(split.files.head, split.name)).distinct match {
      case Seq(shared) if !others.exists(split => split.name != options.split && split.takes(firstShardIn(shared))) =>
        Some(shared)
      case _ => None
    }

  private def firstShardIn(folder: String): String =
    FileNames.join(folder, FileNames.shard(options.split, 0, 1, Nil, format))

  /** In a repo without data, `datasets` takes even the card's pictures for a split. */
  private def isCardAsset(split: ExistingSplit): Boolean =
    split.config.isInferred && split.patterns.map(_.pattern) == Seq("**") && split.files.forall { file =>
      file.name.matches("(?i)(licen[cs]e|notice|requirements)\\.txt") ||
      file.name.matches("(?is).*\\.(png|jpe?g|gif|webp|pdf)") && card.readme.exists(_.contains(file.path))
    }
}

private[write] object DatasetState {

  private val SampledFolders = 3

  /** What a config's patterns give, or nothing if they cannot be read. */
  def ifSound[A](fromPatterns: => Seq[A]): Seq[A] =
    try fromPatterns
    catch { case _: DataException | _: UsageException => Nil }

  def label(config: String, split: String): String = s"split '$split'${inConfig(config)}"

  def inConfig(config: String): String = if (config == Card.DefaultConfig) "" else s" in config '$config'"
}
