package io.github.sparkhf.write.split

import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.plan._

/** Works out what dropping the state's split does to the dataset. It changes nothing itself. */
private final class SplitRemoval(state: DatasetState, rules: StoreRules) {
  private val splitName = state.request.options.split
  private val ownPaths = state.ownFiles.map(_.path).toSet

  /** The splits that lose the files too. A config that is only another name for the same files keeps them. */
  private val followers: Seq[ExistingSplit] = state.followers.filter { split =>
    val isWider = split.reachesIntoFolders && !state.own.exists(_.patterns == split.patterns)
    isWider || split.files.exists(file => !ownPaths(file.path))
  }

  private val deleted: Set[String] = {
    val keepers = state.others.diff(followers)
    state.ownFiles.filter(file => isMeant(file) && !keepers.exists(_.holds(file.path))).map(_.path).toSet
  }

  private val remaining = new GlobBuilder(state.snapshot.list("").map(_.path).filterNot(deleted))

  /** Nothing if the split has no files. */
  def change: Option[Change] =
    if (state.ownFiles.isEmpty) None
    else {
      val title = s"Drop ${DatasetState.label(state.configName, splitName)}"
      val filesOnly = Change(title, Nil, deleted.toSeq.sorted, Nil, None)
      val wanted = state.siblings.map(split => split.name -> split.files.map(_.path))
      if (SplitCard.isNeedless(state, filesOnly, wanted)) Some(filesOnly)
      else {
        val dropped = filesOnly.copy(cards = SplitCard.texts(state, rules, configs))
        val after = new DatasetState(new PendingSnapshot(state.snapshot, dropped, Nil), state.request)
        // A card without configs would make a dataset of whatever other data files there are.
        val revealsOtherFiles = after.card.configs.isEmpty && after.splits.exists(_.files.nonEmpty)
        Some(if (revealsOtherFiles) filesOnly.copy(cards = SplitCard.texts(state, rules, Seq(vacant))) else dropped)
      }
    }

  /** Where no name suggests a split, `train` takes all files. Those in folders of their own may have another use. */
  private def isMeant(file: DataFile): Boolean = {
    val takesAll = state.own.exists(own => own.config.isInferred && own.patterns.map(_.pattern) == Seq("**"))
    !takesAll || folderOf(file.path).isEmpty || FileNames.isInside(file.path, state.folder)
  }

  private def configs: Seq[PlannedConfig] = {
    val losers = followers.filter(_.files.exists(file => deleted(file.path)))
    (state.configName +: losers.map(_.config.name)).distinct.map { name =>
      val splits = state.splits.filter(_.config.name == name).map(planned)
      PlannedConfig(name, splits, changesRows = true)
    }
  }

  private def planned(split: ExistingSplit): PlannedSplit = {
    val kept = if (state.own.contains(split)) Nil else split.files.filterNot(file => deleted(file.path))
    PlannedSplit(split.name, SplitCard.patternsFor(split, kept, remaining), split.files, kept, Nil)
  }

  /** The config with one split, whose pattern takes no file. */
  private def vacant: PlannedConfig = {
    val stems = Iterator(splitName) ++ Iterator.from(2).map(number => s"$splitName-$number")
    val patterns = stems.map(stem => Glob(Glob.escape(FileNames.join(state.folder, stem)) + "-*"))
    val unused = patterns.filterNot(remaining.hasMatch).next()
    PlannedConfig(state.configName, Seq(PlannedSplit(splitName, Seq(unused), Nil, Nil, Nil)), changesRows = true)
  }
}
