package io.github.sparkhf.filesystem

import scala.annotation.tailrec
import scala.collection.immutable.TreeMap

import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** A file, or else a folder. `modified` is in milliseconds. */
private[sparkhf] final case class Entry(path: String, modified: Long, file: Option[DataFile])

private[sparkhf] object Entry {
  def folder(path: String, modified: Long = System.currentTimeMillis()): Entry = Entry(path, modified, None)
}

/** A file with the means to read it. Travels to executors. */
private[sparkhf] final case class ReadableFile(source: FileSource, file: DataFile) {

  /** The same in each task's copy of the source. */
  def key: ReadableFile.Key = (source.id, file)
}

private[sparkhf] object ReadableFile {
  type Key = (String, DataFile)
}

/** Files by path. A folder exists if something lies under it, or if it was added as an empty one. */
private[sparkhf] final class FileTree private (private val entries: TreeMap[String, Entry]) {
  import FileTree._

  def isEmpty: Boolean = entries.isEmpty

  def file(path: String): Option[Entry] = if (path.isEmpty) None else entries.get(path)

  def status(path: String): Option[Entry] =
    file(path).orElse(inside(path).find(_ => true).map(first => Entry.folder(path, first.modified)))

  /** The file at the path, or else the files and the empty folders at or under it. */
  def within(path: String): Vector[Entry] = file(path).toVector ++ inside(path)

  /** A file that stands where the path needs a folder. */
  def fileAbove(path: String): Option[String] = ancestors(path).find(file(_).nonEmpty)

  def children(folder: String): Vector[Entry] = {
    val prefix = HubPath.join(folder, "")
    @tailrec def from(key: String, found: Vector[Entry]): Vector[Entry] =
      entries.iteratorFrom(key).find(_._1 != prefix) match {
        case Some((next, entry)) if next.startsWith(prefix) =>
          val slash = next.indexOf('/', prefix.length)
          if (slash < 0) from(next + Char.MinValue, found :+ entry)
          else {
            // All paths in a folder sort before its name with the character that follows the slash.
            val path = next.take(slash)
            from(path + ('/' + 1).toChar, found :+ Entry.folder(path, entry.modified))
          }
        case _ => found
      }
    from(prefix, Vector.empty)
  }

  def adding(more: Iterable[Entry]): FileTree = new FileTree(entries ++ more.map(entry => keyOf(entry) -> entry))

  def removing(some: Iterable[Entry]): FileTree = new FileTree(entries -- some.map(keyOf))

  private def inside(folder: String): Iterator[Entry] = {
    val prefix = HubPath.join(folder, "")
    entries.iteratorFrom(prefix).takeWhile(_._1.startsWith(prefix)).map(_._2)
  }
}

private[sparkhf] object FileTree {
  val Empty = new FileTree(TreeMap.empty)

  def apply(entries: Iterable[Entry]): FileTree = Empty.adding(entries)

  private def keyOf(entry: Entry): String = if (entry.file.isEmpty) HubPath.join(entry.path, "") else entry.path
}
