package io.github.sparkhf.write.plan

import io.github.sparkhf.auth.Notices
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames._
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.StoredTypes
import io.github.sparkhf.write.task.WrittenFile

/** Works out what publishing a write's files does to a dataset as it is now. It changes nothing itself. */
private[write] final class ChangePlanner(state: DatasetState, rules: StoreRules, partitionBy: Seq[String]) {
  private val request = state.request
  private val options = request.options
  private val bystanders = state.others.diff(state.overlaps.followers)

  // Only a sealed file is known to hold no rows of the partitions that are replaced.
  if (request.replacesPartitions && partitionBy.nonEmpty)
    for (file <- state.ownFiles.find(file => !isPlaceholder(file) && Partitions.columns(file) != partitionBy))
      throw WriteErrors.notPartitioned(state.label, file.path, partitionBy)

  /** The change that a write of one file would make. Its card has made-up counts, since true ones may cost requests. */
  def sample(file: WrittenFile, features: Features): Change =
    change(Seq(file), features, config => Some(config.splits.map(_.name -> Size(1, 1, 1)).toMap))

  def plan(files: Seq[WrittenFile], features: Features): Change =
    change(files, features, config => new SplitSizes(state, config).after)

  private def change(
      files: Seq[WrittenFile],
      features: Features,
      count: PlannedConfig => Option[Map[String, Size]]
  ): Change = {
    WriteChecks.checkFollowers(state, features)
    val (kept, deleted) = keptAndDeleted(files)
    // To a stream, a write that removes no rows is an append in any mode.
    val onlyAdds = request.mode != WriteMode.Append && state.ownFiles.diff(kept).forall(isPlaceholder)
    val placement = FilePlacement.find(state, kept, deleted.toSet, files, if (onlyAdds) rules.withAppendTag else rules)
    for (spared <- state.ownFiles.diff(kept).map(_.path).diff(deleted).headOption if files.head.stored.size > 0)
      Notices.tell(s"'$spared' leaves the ${state.label}, but is not deleted: it may have another use.")
    val rows = files.map(_.rows).sum
    val cards =
      if (!rules.isAtomic && needsNoCard(kept, deleted.toSet, placement.paths, files, features)) Nil
      else {
        val configs = PlannedConfig.all(state, placement, kept, files, rules)
        new CardUpdate(state, configs, Some(features), config => if (rules.isAtomic) count(config) else None).texts
      }
    val verb = if (request.mode == WriteMode.Append) "Append" else "Write"
    Change(
      s"$verb $rows rows to ${DatasetState.label(state.configName, options.split)}",
      placement.paths.zip(files.map(_.stored)),
      deleted.diff(placement.paths),
      cards,
      request.receipt.map(done => done.path -> done.text)
    )
  }

  /** The files that stay in the split, and the paths to delete. */
  private def keptAndDeleted(files: Seq[WrittenFile]): (Seq[DataFile], Seq[String]) = {
    val replacesAll = !request.keepsRows || request.mode == WriteMode.OverwritePartitions && partitionBy.isEmpty
    val written = files.map(_.partition).toSet
    val outside = state.outsideDataDir.toSet
    def isInWrittenPartition(file: DataFile) =
      request.mode == WriteMode.OverwritePartitions && Partitions.sealedFolders(file).exists(written)
    val (dropped, kept) = state.ownFiles.partition { file =>
      (replacesAll && !outside(file)) || isOwnPlaceholder(file) || request.clears(file) || isInWrittenPartition(file)
    }
    val parts = state.overlaps.partsOf(dropped).map(_.config.name).distinct
    if (parts.nonEmpty) throw WriteErrors.overwritesSpanningSplit(state.label, parts)
    // An earlier write with this data_dir may have left files that the card no longer names.
    val atHome = if (request.mode == WriteMode.Overwrite) state.snapshot.list(state.folder) else Nil
    val leftovers = atHome.filter { file =>
      folderOf(file.path) == state.folder && state.format.includes(file) &&
      parse(file.name).exists(_._1 == options.split) && !state.others.exists(_.takes(file.path))
    }
    (kept, (dropped ++ leftovers).distinct.filter(isOurs).map(_.path))
  }

  /** A file without rows can go, unless it also stands for the empty split of a narrower config. */
  private def isOwnPlaceholder(file: DataFile): Boolean = isPlaceholder(file) && !isUsedElsewhere(file)

  private def isUsedElsewhere(file: DataFile): Boolean = bystanders.exists(_.takes(file.path))

  /** Whether a file that leaves the split can go. A split that was only inferred may have swept up other things. */
  private def isOurs(file: DataFile): Boolean = {
    val isNamedForSplit = file.path.contains(options.split)
    val isAtHome =
      isInside(file.path, state.folder) || folderOf(file.path).isEmpty || isInside(file.path, options.split)
    val isMeant = !state.config.exists(_.isInferred) || isAtHome && (isParquet(file) || isNamedForSplit)
    isMeant && options.dataDir.forall(isInside(file.path, _)) && !isUsedElsewhere(file)
  }

  /**
   * Whether `datasets` would find all splits and features without a card, which then cannot go stale or be raced for.
   */
  private def needsNoCard(
      kept: Seq[DataFile],
      deleted: Set[String],
      paths: Seq[String],
      files: Seq[WrittenFile],
      features: Features
  ): Boolean = {
    val card = state.card
    def isCardUnused = options.card.isEmpty && card.configs.isEmpty && card.infos.isEmpty && card.legacyInfos.isEmpty
    def filesStateFeatures = StoredTypes.isSelfDescribing(features, request.schema) &&
      files.forall(file => file.encoded.misfits.isEmpty && !file.encoded.needsCard && file.partition.isEmpty)
    def hidesNoEmptySplit = state.siblings.isEmpty || (state.siblings.forall(_.hasRows) && files.forall(_.rows > 0))

    state.format == FileFormat.Parquet && isCardUnused && state.configName == Card.DefaultConfig &&
    filesStateFeatures && hidesNoEmptySplit && namesGiveSplits(kept, deleted, paths)
  }

  /** Whether the splits that `datasets` infers from the files' names are just the wanted ones. */
  private def namesGiveSplits(kept: Seq[DataFile], deleted: Set[String], paths: Seq[String]): Boolean = {
    val after = state.snapshot.list("").filterNot(file => deleted(file.path)) ++ paths.map(DataFile(_, 1, ""))
    val inferred = new DatasetLayout(new InMemorySnapshot(state.snapshot, after), Card()).config(Card.DefaultConfig).get
    val wanted = state.siblings.map(split => split.name -> split.files.map(_.path)).toMap +
      (options.split -> (kept.map(_.path) ++ paths))
    inferred.splitNames.map(name => name -> inferred.files(name).map(_.path)).toMap == wanted
  }
}
