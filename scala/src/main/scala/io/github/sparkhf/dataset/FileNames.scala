package io.github.sparkhf.dataset

import io.github.sparkhf.store.DataFile

/** The names of data files: `train-00002-of-00004[-mark...].parquet`. `datasets` infers splits from that form. */
object FileNames {
  val MaxNumber = 99999

  /** Marks the file that holds the schema of a split without rows. */
  val EmptyMark = "empty"

  private val Shard = raw"(?s)(.+)-(\d{5})-of-\d{5}(-[^.]*)?${FileFormat.Extensions}".r

  def shard(
      split: String,
      index: Int,
      total: Int,
      marks: Seq[String],
      format: FileFormat = FileFormat.Parquet
  ): String = {
    def padded(number: Int) = number.toString.reverse.padTo(5, '0').reverse
    (Seq(split, padded(index), "of", padded(total)) ++ marks).mkString("", "-", s".${format.extension}")
  }

  /** The split and index in a name of this form. */
  def parse(name: String): Option[(String, Int)] = name match {
    case Shard(split, index, _) => Some(split -> index.toInt)
    case _ => None
  }

  def marks(name: String): Seq[String] = name match {
    case Shard(_, _, marks) if marks != null => marks.split('-').toSeq.drop(1)
    case _ => Nil
  }

  def isPlaceholder(file: DataFile): Boolean = marks(file.name).contains(EmptyMark)

  def isParquet(file: DataFile): Boolean = file.name.matches("(?is).*\\.(parquet|geoparquet|gpq)")

  /** Where `push_to_hub` puts a config's files. */
  def usualFolder(config: String): String = if (config == Card.DefaultConfig) "data" else config

  def join(parts: String*): String = parts.filter(_.nonEmpty).mkString("/")

  /** Whether the folders are the same, or one lies in the other. */
  def areNested(first: String, second: String): Boolean =
    first == second || isInside(first, second) || isInside(second, first)

  def isInside(path: String, folder: String): Boolean = folder.isEmpty || path.startsWith(folder + "/")
}
