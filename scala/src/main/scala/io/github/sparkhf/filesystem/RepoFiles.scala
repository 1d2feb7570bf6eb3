package io.github.sparkhf.filesystem

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.common.Background
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.errors.AccessException
import io.github.sparkhf.store.RepoSnapshot

/** Lists a repo at one commit. */
private[filesystem] object RepoFiles {

  /**
   * @param hasExactTimes
   *   whether each file has the time of its own last change, which takes a request for every 50 files. Otherwise all
   *   have the time of the commit
   */
  def listing(repo: RepoSnapshot, hasExactTimes: Boolean): Listing = {
    lazy val timeOfCommit =
      // A gated repo shows its files' names to everyone, but not its history.
      try repo.api.commits(repo.commitId).next().date.toEpochMilli
      catch { case _: AccessException => 0L }

    def fetch(path: String): FileTree = {
      val commitTime = Background.driver.submit(timeOfCommit)
      val file = if (path.isEmpty) Nil else repo.find(Seq(path))
      val files = if (file.nonEmpty) file else repo.list(path)
      val times =
        if (!hasExactTimes || files.isEmpty) Map.empty[String, Long]
        else {
          val folder = if (file.nonEmpty) folderOf(path) else path
          repo.api.files(repo.commitId, folder, withTimes = true).map(each => each.path -> Files.timeOf(each)).toMap
        }
      val time = Background.await(commitTime)
      val root = if (path.isEmpty) Seq(Entry.folder("", time)) else Nil
      FileTree(root ++ files.map(each => Entry(each.path, times.getOrElse(each.path, time), Some(each))))
    }
    new Listing(repo.commit, Some(repo.source), path => Cancellable(fetch(path)))
  }
}
