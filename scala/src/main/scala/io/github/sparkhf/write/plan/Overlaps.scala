package io.github.sparkhf.write.plan

import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.store.DataFile

/**
 * The splits of other configs that share files with the written one, as a config of all folders under `data` does with
 * the config of each folder. Their patterns are their author's, and keep their meaning.
 */
private[plan] final class Overlaps(state: DatasetState) {
  private val ownPaths = state.ownFiles.map(_.path).toSet
  private val elsewhere = state.others.filter(_.config.name != state.configName)

  /** The splits that hold all of the written split's rows, or cover its new folder. They take every new file. */
  val spanning: Seq[ExistingSplit] = elsewhere.filter(split => spansOwnFiles(split) || coversNewFolder(split))

  /** The splits that lose the files which the write deletes, and gain the new files that their patterns cover. */
  val followers: Seq[ExistingSplit] = spanning ++ elsewhere.diff(spanning).filter { split =>
    ownPaths.exists(split.takesByWildcard) && hasOtherFiles(split)
  }

  /** The splits that lie among these files of the written split, in folders of their own. */
  def partsOf(files: Seq[DataFile]): Seq[ExistingSplit] = {
    val paths = files.map(_.path).toSet
    elsewhere.diff(followers).filter { split =>
      paths.exists(split.takes) && !hasOtherFiles(split) && {
        val folders = split.files.map(file => folderOf(file.path)).toSet
        val isAlone = ownPaths.forall(path => !folders(folderOf(path)) || split.takes(path))
        isAlone && split.wildcards.nonEmpty
      }
    }
  }

  private def hasOtherFiles(split: ExistingSplit): Boolean = split.files.exists(file => !ownPaths(file.path))

  private def spansOwnFiles(split: ExistingSplit): Boolean =
    ownPaths.nonEmpty && ownPaths.forall(split.takesByWildcard) && {
      // While a dataset has one folder, the config of that folder and the config of all folders have the same files.
      val isNarrower = state.own.exists(_.reachesIntoFolders) && !split.reachesIntoFolders
      hasOtherFiles(split) || !isNarrower
    }

  private def coversNewFolder(split: ExistingSplit): Boolean = {
    val isAuthored = !split.config.isInferred || state.dataDirOf(split.config.name).nonEmpty
    val folder = folderOf(state.usualPath)
    isAuthored && split.takesByWildcard(state.usualPath) &&
    !split.files.exists(file => folderOf(file.path) == folder)
  }
}
