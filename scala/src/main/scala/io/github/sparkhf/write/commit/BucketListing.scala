package io.github.sparkhf.write.commit

import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.BucketSnapshot
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.InMemorySnapshot
import io.github.sparkhf.write.plan.Receipt
import io.github.sparkhf.write.plan.WriteMode

/**
 * What the names of a write's files in a bucket say of it, such as `a12_3f9c0a1b2c4d`: its kind, its files, its id.
 *
 * @param isRerun
 *   whether it found an unfinished write of the same files, which it replaces
 */
private final case class WriteTag(kind: Char, count: Int, id: String, isRerun: Boolean) {
  def text: String = s"$kind$count${if (isRerun) "r" else ""}_$id"

  def replaces: Boolean = kind != WriteTag.Appends
}

private object WriteTag {
  val Appends = 'a'
  val ReplacesPartitions = 'd'
  private val ReplacesAll = 'o'
  private val Text = """([ado])(\d{1,9})(r?)_([0-9a-f]{12})""".r

  def kindOf(mode: WriteMode): Char = mode match {
    case WriteMode.Append => Appends
    case WriteMode.OverwritePartitions | _: WriteMode.OverwriteFolders => ReplacesPartitions
    case _ => ReplacesAll
  }

  def of(file: DataFile): Option[WriteTag] =
    FileNames.marks(file.name).collectFirst { case Text(kind, count, rerun, id) =>
      WriteTag(kind.head, count.toInt, id, rerun.nonEmpty)
    }
}

/** A bucket's folder as listed now, with the files of the written split sorted by the write that they came from. */
private final class BucketListing(bucket: BucketApi, root: String, options: WriteOptions, writeId: String) {
  private val snapshot = new BucketSnapshot(bucket, root)
  private val home = options.dataDir.getOrElse(FileNames.usualFolder(options.config.getOrElse(Card.DefaultConfig)))
  private val all = snapshot.list("")

  val cardFiles: Seq[DataFile] = snapshot.find(Card.FileNames).filter(_.size <= Card.MaxFileBytes)

  /** Read at once, since another writer may replace them. */
  lazy val cards: Map[DataFile, Array[Byte]] = cardFiles.map(file => file -> snapshot.readAll(file)).toMap

  // Unless a card says otherwise, `other/data/` is another dataset in the bucket, as is all outside a `data_dir`.
  private lazy val files: Seq[DataFile] =
    if (Card.load(new InMemorySnapshot(snapshot, cardFiles, cards)).configs.nonEmpty) all
    else
      all.filter { file =>
        val isApart = options.dataDir.isDefined || file.path.contains("/data/")
        !isApart || Seq(home, Receipt.Folder).exists(FileNames.isInside(file.path, _)) || Card.FileNames.contains(
          file.path
        )
      }

  /** From this run, or from an earlier one with the same `write_id` or stream batch. */
  val own: Seq[DataFile] = all.filter(WriteTag.of(_).exists(_.id == writeId))

  val otherWrites: Map[WriteTag, Seq[DataFile]] = all
    .filter(file => FileNames.isInside(file.path, home) && FileNames.parse(file.name).exists(_._1 == options.split))
    .groupBy(WriteTag.of)
    .collect { case (Some(tag), written) if tag.id != writeId => tag -> written }

  /** Writes with fewer files than they meant to add. Once partitions have been replaced, that no longer tells. */
  val unfinished: Map[WriteTag, Seq[DataFile]] =
    if (otherWrites.keys.exists(_.kind == WriteTag.ReplacesPartitions)) Map.empty
    else otherWrites.filter { case (tag, written) => written.size < tag.count }

  /** The dataset without this write's own files, nor those of these writes. */
  def without(writes: Iterable[WriteTag]): Snapshot =
    new InMemorySnapshot(snapshot, files.diff(own ++ writes.flatMap(otherWrites.getOrElse(_, Nil))), cards)
}
