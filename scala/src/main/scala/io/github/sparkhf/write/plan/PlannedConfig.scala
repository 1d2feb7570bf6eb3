package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.WrittenFile

/** A split as a write leaves it: of its files `before`, those `kept` stay, and those `added` join them. */
private[write] final case class PlannedSplit(
    name: String,
    patterns: Seq[Glob],
    before: Seq[DataFile],
    kept: Seq[DataFile],
    added: Seq[WrittenFile]
) {

  /** Whether it has only files that hold a schema. */
  def isEmpty: Boolean =
    (kept.nonEmpty || added.nonEmpty) && kept.forall(FileNames.isPlaceholder) && added.forall(_.rows == 0)
}

/**
 * A config whose entry in the card a write may change. Without splits, it leaves the card.
 *
 * @param changesRows
 *   whether the counts in the card must be brought up to date
 */
private[write] final case class PlannedConfig(name: String, splits: Seq[PlannedSplit], changesRows: Boolean) {

  /** The splits that `datasets` must not see, since one without rows keeps it from loading the others. */
  def hidden: Seq[PlannedSplit] = if (splits.forall(_.isEmpty)) Nil else splits.filter(_.isEmpty)

  def loadable: Seq[PlannedSplit] = if (splits.forall(_.isEmpty)) splits else splits.filterNot(_.isEmpty)
}

private[write] object PlannedConfig {

  /** The written config, those that follow it or must make room, and those whose files someone has deleted. */
  private[plan] def all(
      state: DatasetState,
      placement: FilePlacement,
      kept: Seq[DataFile],
      files: Seq[WrittenFile],
      rules: StoreRules
  ): Seq[PlannedConfig] = {
    val written = PlannedSplit(state.request.options.split, placement.patterns, state.ownFiles, kept, files)
    val dropped = state.ownFiles.toSet -- kept
    val followers = state.overlaps.followers
    val present = GlobBuilder.over(state.snapshot, _ => true)

    /** `datasets` fails on a split without files, and on a named file that is missing. */
    def livePatterns(split: ExistingSplit): Seq[Glob] = {
      val matching = present.matching(split.patterns).toSet
      if (matching.isEmpty) Nil else split.patterns.filter(glob => glob.literal.isEmpty || matching(glob))
    }

    def planned(split: ExistingSplit): PlannedSplit = {
      val patterns = placement.otherPatterns.getOrElse(split, livePatterns(split))
      if (state.own.contains(split)) written
      else if (!followers.contains(split)) PlannedSplit(split.name, patterns, split.files, split.files, Nil)
      else {
        val added = placement.paths.zip(files).collect { case (path, file) if patterns.exists(_.selects(path)) => file }
        val staying = split.files.filterNot(dropped)
        PlannedSplit(split.name, if (staying.isEmpty && added.isEmpty) Nil else patterns, split.files, staying, added)
      }
    }

    // A bucket's listing may not show the files of another writer's new config yet. A large repo is not searched.
    val damaged =
      if (rules.isAtomic && state.isListedWhole)
        state.others.filter(split => !split.config.isInferred && livePatterns(split) != split.patterns)
      else Nil
    val recounted = (followers ++ damaged).map(_.config.name) :+ state.configName
    val names = (state.others.filter(placement.otherPatterns.contains).map(_.config.name) ++ recounted).distinct
    names.map { name =>
      val existing = state.splits.filter(_.config.name == name).map(planned)
      val splits = if (name == state.configName && state.own.isEmpty) existing :+ written else existing
      PlannedConfig(name, splits.filter(_.patterns.nonEmpty), recounted.contains(name))
    }
  }
}
