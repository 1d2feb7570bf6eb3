package io.github.sparkhf.write.plan

import scala.util.Try

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features

/** A split that a dataset has. */
private[write] final class ExistingSplit(val config: ResolvedConfig, val name: String, val patterns: Seq[Glob]) {
  lazy val files: Seq[DataFile] = config.files(name)

  def hasRows: Boolean = !files.forall(FileNames.isPlaceholder)

  def takes(path: String): Boolean = patterns.exists(_.selects(path))

  def label: String = DatasetState.label(config.name, name)
}

/** A dataset at one moment, seen from the split that is being written. Lives on the driver. */
private[write] final class DatasetState(val snapshot: Snapshot, val request: WriteRequest) {
  private val options = request.options

  val allFiles: Seq[DataFile] = snapshot.list("")
  val card: Card = Card.load(snapshot)
  val layout = new DatasetLayout(snapshot, card)

  /** A write that names no config goes to the one that a read takes. */
  val configName: String = options.config.orElse(layout.defaultConfig).getOrElse(Card.DefaultConfig)

  val config: Option[ResolvedConfig] = layout.config(configName)

  /** Of all configs. Another config whose patterns cannot be read has none. */
  val splits: Seq[ExistingSplit] = layout.configNames.flatMap(layout.config).flatMap { config =>
    val patterns = if (config.name == configName) config.patterns else Try(config.patterns).getOrElse(Nil)
    patterns.map { case (name, globs) => new ExistingSplit(config, name, globs) }.filterNot(isCardAsset)
  }

  val own: Option[ExistingSplit] = splits.find(split => split.config.name == configName && split.name == options.split)
  val others: Seq[ExistingSplit] = splits.filterNot(own.contains)
  val siblings: Seq[ExistingSplit] = others.filter(split => split.config.name == configName && split.files.nonEmpty)
  val ownFiles: Seq[DataFile] = own.fold(Seq.empty[DataFile])(_.files)

  val label: String = s"${DatasetState.label(configName, options.split)} of ${snapshot.name}"

  /** The splits whose schema the new rows must share. */
  val binding: Seq[ExistingSplit] = splits.filter { split =>
    siblings.contains(split) || own.contains(split) && request.keepsRows && ownFiles.nonEmpty
  }

  /** As `datasets` finds them: in the card, or else in the first file. */
  lazy val boundFeatures: Option[Features] = binding.headOption.map { first =>
    first.config.features.getOrElse(Footers.features(snapshot, first.files.head))
  }

  /** The folder for new files. */
  val folder: String =
    options.dataDir.orElse(Some(dataDirOf(configName)).filter(_.nonEmpty)).getOrElse(FileNames.usualFolder(configName))

  /** Where a first file would go if nothing stood in its way. */
  def usualPath: String = FileNames.join(folder, FileNames.shard(options.split, 0, 1, Nil))

  /** The `data_dir` that the card gives a config, or the root. */
  def dataDirOf(config: String): String =
    card.configs.toMap
      .get(config)
      .flatMap(_.text("data_dir"))
      .toSeq
      .flatMap(_.split('/'))
      .filterNot(Set("", "."))
      .mkString("/")

  def isData(file: DataFile): Boolean = DataFormat.isData(file.name, anyCase = false)

  /** Whether there is nothing to do. Fails if the write may not go ahead. */
  def isSettled: Boolean =
    if (request.receipt.exists(_.isIn(snapshot))) true
    else if (request.mode == WriteMode.Ignore && own.exists(_.hasRows)) true
    else {
      if (request.needsEmptySplit && (own.exists(_.hasRows) || request.mode == WriteMode.Create && ownFiles.nonEmpty))
        throw WriteErrors.splitExists(label, ownFiles.head.path)
      checkSingleDefault()
      checkFormats()
      checkReadOptions()
      false
    }

  /** In a repo without data, `datasets` takes even the card's pictures for a split. */
  private def isCardAsset(split: ExistingSplit): Boolean =
    split.config.isInferred && split.patterns.map(_.pattern) == Seq("**") && split.files.forall { file =>
      file.name.matches("(?i)(licen[cs]e|notice|requirements)\\.txt") ||
      file.name.matches("(?is).*\\.(png|jpe?g|gif|webp|pdf)") && card.readme.exists(_.contains(file.path))
    }

  private def checkSingleDefault(): Unit =
    if (config.isEmpty && configName == Card.DefaultConfig)
      for ((marked, _) <- card.configs.find(_._2.path("default").asBoolean))
        throw WriteErrors.secondDefault(marked, snapshot.name)

  /** `datasets` reads every config in the format of the first, and every split of a config alike. */
  private def checkFormats(): Unit = if (allFiles.exists(file => isData(file) && !FileNames.isParquet(file))) {
    def foreign(split: ExistingSplit) = split.files.find(!FileNames.isParquet(_))
    val changesFormat = own.flatMap(foreign).isDefined
    val affected = binding ++ others.filter(split => changesFormat || split.config.name == layout.configNames.head)
    for (split <- affected; file <- foreign(split))
      throw WriteErrors.mixedFormats(label, split.label, file.path)
  }

  private def checkReadOptions(): Unit =
    for (key <- DatasetState.RowOptions if binding.nonEmpty && config.exists(_.options.contains(key)))
      throw WriteErrors.hiddenByCard(label, key)
}

private[write] object DatasetState {

  /** The keys of a config that make `datasets` leave out columns or rows. */
  val RowOptions: Seq[String] = Seq("columns", "filters")

  def label(config: String, split: String): String =
    s"split '$split'${if (config == Card.DefaultConfig) "" else s" in config '$config'"}"
}
