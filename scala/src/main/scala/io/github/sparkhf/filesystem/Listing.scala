package io.github.sparkhf.filesystem

import java.util.concurrent.locks.ReentrantLock

import scala.collection.concurrent.TrieMap

import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.store.FileSource

/**
 * Files as they were first listed. A folder is fetched at every depth, so nothing under it costs another request.
 */
private[filesystem] final class Listing(
    override val commit: Option[String],
    source: Option[FileSource],
    fetch: String => FileTree
) extends Files {
  private val trees = TrieMap.empty[String, FileTree]
  private val fetching = new ReentrantLock

  /** The nearest listing comes first, since a bucket may have changed before a wider one was made. */
  def known(path: String): Option[FileTree] = (path :: ancestors(path)).find(trees.contains).map(trees)

  def hasListed(path: String): Boolean = known(path).exists(_.status(path).nonEmpty)

  override def tree(path: String): FileTree = known(path).getOrElse {
    // One at a time, since the listing that is on its way may cover this path too.
    fetching.lockInterruptibly()
    try known(path).getOrElse(trees.getOrElseUpdate(path, fetch(path)))
    finally fetching.unlock()
  }

  override def status(path: String): Option[Entry] = tree(path).status(path)

  override def readable(path: String): Option[ReadableFile] =
    for (entry <- tree(path).file(path); file <- entry.file; reader <- source) yield ReadableFile(reader, file)
}

private object Listing {

  /** For a repo that does not exist. */
  def ofNothing: Listing = new Listing(None, None, _ => FileTree.Empty)
}
