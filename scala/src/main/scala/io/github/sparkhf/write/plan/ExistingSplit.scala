package io.github.sparkhf.write.plan

import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.store.DataFile

/** A split that a dataset has. */
private[write] final class ExistingSplit(val config: ResolvedConfig, val name: String, val patterns: Seq[Glob]) {
  lazy val files: Seq[DataFile] = config.files(name)

  /** The patterns that are not just one file's name. */
  val wildcards: Seq[Glob] = patterns.filter(_.literal.isEmpty)

  def hasRows: Boolean = !files.forall(FileNames.isPlaceholder)

  def takes(path: String): Boolean = patterns.exists(_.selects(path))

  /** Whether this is one of its files. Lists nothing unless a pattern takes the path. */
  def holds(path: String): Boolean = takes(path) && paths(path)

  private lazy val paths: Set[String] = files.map(_.path).toSet

  /** Whether a new file could change its files. Any file in their folder can change splits that are inferred. */
  def mayGain(path: String): Boolean =
    if (config.isInferred) config.folders.exists(FileNames.isInside(path, _)) else takes(path)

  def takesByWildcard(path: String): Boolean = wildcards.exists(_.selects(path))

  /** Whether a pattern has a wildcard for a folder. */
  def reachesIntoFolders: Boolean = wildcards.exists(glob => folderOf(glob.pattern) != glob.folder)

  def label: String = DatasetState.label(config.name, name)
}
