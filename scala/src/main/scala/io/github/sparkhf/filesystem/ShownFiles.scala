package io.github.sparkhf.filesystem

import io.github.sparkhf.common.Cache
import io.github.sparkhf.errors.FileSystemErrors

/**
 * The commit at which each file of a repo was last shown to the application. It serves the tasks that no [[View]] can
 * be found for. Any listing may have planned those, so they read only what leaves no doubt. Thread-safe.
 */
private[filesystem] final class ShownFiles {
  import ShownFiles._

  @volatile private var files = Map.empty[String, Shown]
  private val queries = new Cache[String, Reading](RememberedQueries)

  def note(commit: String, entries: Iterable[Entry]): Unit = synchronized {
    for (entry <- entries; file <- entry.file) {
      val hasTwoVersions = files.get(file.path).exists(last => last.hasTwoVersions || last.version != file.version)
      files = files.updated(file.path, Shown(commit, file.version, hasTwoVersions))
    }
  }

  def lastCommitOf(path: HubPath): Option[String] = files.get(path.inner).map(_.commit)

  /**
   * The commit from which a task reads the path. It is the same for all tasks of a query.
   *
   * @param otherwise
   *   the commit for a query that begins with a path which no listing has shown
   */
  def commitFor(query: Option[String], path: HubPath)(otherwise: => String): String = {
    if (files.get(path.inner).exists(_.hasTwoVersions)) throw FileSystemErrors.twoVersions(path.toString)
    def begin() = Reading(lastCommitOf(path).getOrElse(otherwise), files)
    val reading = query.map(queries.get(_)(begin())).getOrElse(begin())
    val listedAt = reading.filesAtStart.get(path.inner).map(_.commit)
    if (listedAt.exists(_ != reading.commit)) throw FileSystemErrors.twoCommits(path.toString)
    reading.commit
  }
}

private object ShownFiles {
  private val RememberedQueries = 256L

  private final case class Shown(commit: String, version: String, hasTwoVersions: Boolean)

  /** A query is not disturbed by what others list while it runs. */
  private final case class Reading(commit: String, filesAtStart: Map[String, Shown])
}
