package io.github.sparkhf.write.split

import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.SplitErrors
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.task.Encoded
import io.github.sparkhf.write.task.WrittenFile

/**
 * Works out what giving the state's split another name does to the dataset. Files that are named after the split, as
 * `train-00000-of-00002.parquet` is, get new names by their hashes. If they have other names, or another split would
 * notice, they stay where they are and only the card changes.
 *
 * @param byHash
 *   the file as a commit can name it again, if it can
 */
private final class SplitRenaming(
    state: DatasetState,
    name: String,
    rules: StoreRules,
    byHash: DataFile => Option[StoredObject]
) {
  private val oldName = state.request.options.split
  private val files = state.ownFiles
  private val allPaths = state.snapshot.list("").map(_.path)
  private val otherPaths = allPaths.diff(files.map(_.path))

  def change: Change = {
    if (files.isEmpty) throw SplitErrors.gone(state.label)
    if (name == oldName) throw SplitErrors.nameTaken(state.label, name)
    for (taken <- state.siblings.find(_.name.equalsIgnoreCase(name)))
      throw SplitErrors.nameTaken(state.label, taken.name)

    val title = s"Rename ${DatasetState.label(state.configName, oldName)} to '$name'"
    val placed = if (canMove) newPlaces else None
    val paths = placed.map(_.paths).getOrElse(files.map(_.path))
    val filesOnly =
      if (placed.isEmpty) Change(title, Nil, Nil, Nil, None)
      else Change(title, paths.zip(files.flatMap(byHash(_))), files.map(_.path), Nil, None)
    val wanted = state.siblings.map(split => split.name -> split.files.map(_.path)) :+ (name -> paths)
    if (SplitCard.isNeedless(state, filesOnly, wanted)) filesOnly
    else filesOnly.copy(cards = cardTexts(placed, new GlobBuilder(otherPaths ++ paths)))
  }

  private def canMove: Boolean = files.forall { file =>
    // Unless a write has made them, folders such as `year=2020` may hold the values of a column.
    val hasForeignPartitions = folderOf(file.path).split('/').count(_.contains('=')) > Partitions.columns(file).size
    FileNames.parse(file.name).exists(_._1 == oldName) && !hasForeignPartitions && byHash(file).isDefined &&
    FileFormat.of(file) == FileFormat.of(files.head) && !state.others.exists(_.holds(file.path))
  }

  private def newPlaces: Option[Placed] = {
    val asWritten = files.map { file =>
      val rows = if (FileNames.isPlaceholder(file)) 0L else 1L
      WrittenFile(byHash(file).get, rows, Encoded(0), Partitions.sealedFolders(file).getOrElse(""))
    }
    val folder = ShardPaths.folderAbove(files.head, oldName)
    val shards = new ShardPaths(folder, name, allPaths, Set.empty, rules, FileFormat.of(files.head).get)
    // The config's own inferred splits are spelt out in the card, if a new name would change them.
    val watchers = state.others.filterNot(split => split.config.name == state.configName && split.config.isInferred)
    shards.place(asWritten, 0).filterNot(_.paths.exists(path => watchers.exists(_.mayGain(path))))
  }

  private def cardTexts(placed: Option[Placed], after: GlobBuilder): Seq[(String, String)] = {
    val splits = state.splits.filter(_.config.name == state.configName).map { split =>
      val patterns = placed match {
        case Some(Placed(paths, usual)) if state.own.contains(split) =>
          if (after.resolve(usual) == paths) usual else after.describe(paths)
        case _ => SplitCard.patternsFor(split, split.files, after)
      }
      PlannedSplit(split.name, patterns, split.files, split.files, Nil)
    }
    SplitCard.texts(
      state,
      rules,
      Seq(PlannedConfig(state.configName, splits, changesRows = true)),
      Map(oldName -> name)
    )
  }
}
