package io.github.sparkhf.write.edit

import scala.collection.mutable

import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.WrittenFile

/** A replacement whose new files have their paths. */
private[edit] final case class PlacedReplacement(
    old: Seq[DataFile],
    oldRows: Seq[Long],
    files: Seq[(String, WrittenFile)]
) {
  def paths: Seq[String] = files.map(_._1)
}

/**
 * Names new files so that they sort where the old ones did. A name keeps its start, and the marks at its end are made
 * anew: `<start>[-s<part>][-empty][-<tag>][-<checksum>].parquet`. Only a file that becomes several gets a longer part.
 *
 * @param pathsIn
 *   gives the paths that a folder of the dataset has
 * @param tag
 *   the write's, in a bucket. There a file cannot keep its path, since the old one must stay until the commit
 * @param partitionAfter
 *   the partition folders for the rows of a sealed file; none if its folders are not to be believed any more
 */
private[edit] final class EditedPaths(
    pathsIn: String => Set[String],
    format: FileFormat,
    tag: Option[String],
    partitionAfter: DataFile => Option[String]
) {
  import EditedPaths._

  private val ending = "." + format.extension
  private val chosen = mutable.Set.empty[String]

  private def isTaken(path: String): Boolean = chosen(path) || pathsIn(folderOf(path)).contains(path)

  /** Each new file follows one old file. Those that remain share the place of the last. */
  def place(replacement: Replacement): PlacedReplacement = {
    val (old, files) = (replacement.old, replacement.files)
    val paths =
      if (files.size <= old.size) old.zip(files).map { case (before, file) => successor(before, file) }
      else {
        val (paired, rest) = files.splitAt(old.size - 1)
        old.zip(paired).map { case (before, file) => successor(before, file) } ++ parts(old.last, rest)
      }
    PlacedReplacement(old, replacement.oldRows, paths.zip(files))
  }

  private def successor(old: DataFile, file: WrittenFile): String = {
    val keepsMarks = Partitions.sealedFolders(old).isEmpty && FileNames.isPlaceholder(old) == (file.rows == 0)
    if (tag.isEmpty && keepsMarks) old.path else freePath(old, file, Name.of(old.path))
  }

  private def parts(old: DataFile, files: Seq[WrittenFile]): Seq[String] = {
    val name = Name.of(old.path)
    val isOnlyPart = pathsIn(folderOf(old.path)).count(baseName(_).startsWith(name.start)) == 1
    val prefix = if (isOnlyPart) "" else name.part
    val digits = (files.size - 1).toString.length
    files.zipWithIndex.map { case (file, index) =>
      freePath(old, file, name.copy(part = prefix + "0" * (digits - index.toString.length) + index))
    }
  }

  /** Files whose names differ only in their marks, as those copied from several writes may, need parts to stay apart. */
  private def freePath(old: DataFile, file: WrittenFile, name: Name): String = {
    val names = Iterator(name) ++ Iterator.from(0).map(number => name.copy(part = name.part + number))
    val path = names.map(pathOf(old, file, _)).find(path => !isTaken(path) || tag.isEmpty && path == old.path).get
    chosen += path
    path
  }

  private def pathOf(old: DataFile, file: WrittenFile, name: Name): String = {
    val isEmpty = file.rows == 0
    val partition = Partitions.sealedFolders(old).flatMap(_ => partitionAfter(old)).map { folders =>
      if (isEmpty) Partitions.withoutValues(folders) else folders
    }
    val folder = partition match {
      case Some(folders) if !Partitions.sealedFolders(old).contains(folders) =>
        FileNames.join(old.path.split('/').toSeq.init.dropRight(Partitions.columns(old).size) :+ folders: _*)
      case _ => folderOf(old.path)
    }
    val marks = Seq(
      if (name.part.isEmpty) None else Some("s" + name.part),
      if (isEmpty) Some(FileNames.EmptyMark) else None,
      tag,
      partition.map(Partitions.partitionChecksum(_, file.stored.size))
    ).flatten
    // Only a name in the form of a shard can say that its file is empty.
    val needsShardForm = isEmpty && FileNames.parse(name.start + ending).isEmpty
    val fileName =
      if (needsShardForm) FileNames.shard(name.start, 0, 1, marks, format)
      else (name.start +: marks).mkString("-") + ending
    FileNames.join(folder, fileName)
  }
}

private object EditedPaths {
  private val Marked = ("""(?s)(.+?)(?:-s(\d+))?(-empty)?(?:-(?:w[ao]\d{1,3}|[ado]\d{1,9}r?)_[0-9a-f]{12})?""" +
    """(?:-p\d{1,3}_[0-9a-f]{8})?\.[^.]*""").r

  private final case class Name(start: String, part: String)

  private object Name {
    def of(path: String): Name = baseName(path) match {
      // In a name of another form, the word is the author's.
      case name @ Marked(start, part, empty) if empty != null && FileNames.parse(name).isEmpty =>
        Name(start + Option(part).map("-s" + _).mkString + empty, "")
      case Marked(start, part, _) => Name(start, Option(part).mkString)
      case other => Name(other, "")
    }
  }
}
