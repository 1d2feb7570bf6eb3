package io.github.sparkhf.write.plan

import java.util.regex.Pattern.quote

import scala.collection.mutable

import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames._
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.WrittenFile

/** The paths of a write's files, in its order, and patterns that take them. */
private[write] final case class Placed(paths: Seq[String], patterns: Seq[Glob])

/**
 * The places for a split's files under one folder. Shelf 0 is the folder itself (`data/train-00000-of-00002.parquet`),
 * shelf 1 is `data/train`, shelf 2 is `data/train-2`, and so on. Partitions start on shelf 1, and files go on to the
 * next shelf when a folder is full.
 *
 * @param staying
 *   every file that the write leaves in the dataset
 * @param kept
 *   those of them that stay in the split
 */
private[write] final class ShardPaths(
    folder: String,
    split: String,
    staying: Seq[String],
    kept: Set[String],
    rules: StoreRules,
    format: FileFormat = FileFormat.Parquet
) {
  private val Nested = s"(?s)${quote(join(folder, split))}(?:-([1-9]\\d{0,5}))?/.*".r

  private def shelfOf(path: String): Option[Int] = path match {
    case Nested(number) => Some(if (number == null) 1 else number.toInt)
    case _ => None
  }

  private val heldByOthers: Set[Int] = staying.filterNot(kept).flatMap(shelfOf).toSet

  /** The last shelf with files of the split. */
  val current: Int = (kept.flatMap(shelfOf) + 0).max

  /** The first shelf after it. */
  val unused: Int = current + 1

  /** Fills the shelves from this one on. Nothing if the folder has no room for another shelf. */
  def place(files: Seq[WrittenFile], first: Int): Option[Placed] = {
    val room = new Room
    var shelf = if (files.exists(_.partition.nonEmpty)) math.max(first, 1) else first
    val slots = files.map { file =>
      def target = join(root(shelf), file.partition)
      while (shelf <= ShardPaths.MaxShelf && (heldByOthers(shelf) || !room.hasPlaceIn(target))) shelf += 1
      (shelf, target, room.take(target))
    }
    val tag = rules.tag().map(_.text)
    val paths = files.zip(slots).map { case (file, (_, target, index)) =>
      val seal =
        if (file.partition.isEmpty) None else Some(Partitions.partitionChecksum(file.partition, file.stored.size))
      val marks = (if (file.rows == 0) Seq(EmptyMark) else Nil) ++ tag ++ seal
      join(target, shard(split, index, room.nextIndex(target), marks, format))
    }
    if (shelf > ShardPaths.MaxShelf) None else Some(Placed(paths, slots.map(_._1).distinct.map(pattern)))
  }

  private def root(shelf: Int): String =
    if (shelf == 0) folder else join(folder, if (shelf == 1) split else s"$split-$shelf")

  private def pattern(shelf: Int): Glob =
    if (shelf == 0) Glob(Glob.escape(join(folder, split)) + "-*")
    else Glob(Glob.escape(root(shelf)) + s"/**/*.${format.extension}")

  /** Counts what each folder holds as files are placed. */
  private final class Room {
    private val entries = mutable.Map.empty[String, Int].withDefaultValue(0)
    val nextIndex: mutable.Map[String, Int] = mutable.Map.empty[String, Int].withDefaultValue(0)

    for (path <- staying) {
      val parent = folderOf(path)
      enter(parent)
      for ((`split`, index) <- parse(baseName(path)))
        nextIndex(parent) = math.max(nextIndex(parent), index + 1)
    }

    /** Files leave some places free, for the folders of later shelves. */
    def hasPlaceIn(target: String): Boolean = nextIndex(target) < MaxNumber && {
      val existing = Iterator.iterate(target)(folderOf).find(path => path.isEmpty || entries(path) > 0).get
      entries(existing) < rules.maxPerFolder - (if (existing == target) ShardPaths.Reserve else 0)
    }

    def take(target: String): Int = {
      enter(target)
      nextIndex(target) += 1
      nextIndex(target) - 1
    }

    private def enter(parent: String): Unit = {
      if (parent.nonEmpty && entries(parent) == 0) enter(folderOf(parent))
      entries(parent) += 1
    }
  }
}

private[write] object ShardPaths {
  private val MaxShelf = 10000
  private val Reserve = 100

  /** Whether the pattern has a form that writes give to the split. */
  def isMade(glob: Glob, split: String): Boolean =
    glob.pattern.matches(s"""(?s)([^*]*/)?${quote(split)}(-\\*|(-\\d+)?/\\*\\*/\\*${FileFormat.Extensions})""")

  /** The folder that holds the file's shelf. Earlier releases put the files of a very large write in a hidden one. */
  def folderAbove(file: DataFile, split: String): String = {
    val partitionDepth = Partitions.columns(file).size
    val folders = file.path.split('/').toSeq.init.dropRight(partitionDepth)
    val isOnShelf = folders.lastOption.exists(_.matches(s"${quote(split)}(-\\d+)?"))
    (if (isOnShelf) folders.init else folders).takeWhile(!_.matches("__\\p{XDigit}{8}")).mkString("/")
  }
}
