package io.github.sparkhf.write.plan

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.WrittenFile

/** What `dataset_info` says of a split. `datasets` refuses to load one whose `rows` are wrong. */
private[write] final case class Size(rows: Long, memoryBytes: Long, fileBytes: Long) {
  def +(other: Size): Size = Size(rows + other.rows, memoryBytes + other.memoryBytes, fileBytes + other.fileBytes)

  /** What the files took in memory is not known, and is taken to follow their size. */
  def without(goneRows: Long, goneBytes: Long): Size = {
    val share = if (fileBytes == 0) 0.0 else (fileBytes - goneBytes).toDouble / fileBytes
    Size(rows - goneRows, math.round(memoryBytes * share), fileBytes - goneBytes)
  }
}

private[write] object Size {
  def of(file: WrittenFile): Size = Size(file.rows, file.encoded.memoryBytes, file.stored.size)
}

/**
 * Counts the splits of a config: from the card while that matches the files, else from their footers.
 *
 * @param knownRows
 *   the rows of some of the files that leave, by path
 */
private[write] final class SplitSizes(
    state: DatasetState,
    config: PlannedConfig,
    knownRows: Map[String, Long] = Map.empty
) {
  import SplitSizes._

  // Other writers add files and leave the card as it was, which shows in its total.
  private val stated: Map[String, Size] = {
    val fileBytes = config.splits.map(split => split.name -> split.before.map(_.size).sum).toMap
    val withRows = config.splits.filterNot(_.before.forall(FileNames.isPlaceholder)).map(_.name).map(fileBytes).sum
    (for {
      info <- state.card.infos.get(config.name).toSeq
      if Seq(withRows, fileBytes.values.sum).contains(info.path("download_size").asLong(-1))
      split <- info.path("splits").items if split.hasNonNull("num_examples")
      name = split.path("name").asText
      bytes <- fileBytes.get(name)
    } yield name -> Size(split.path("num_examples").asLong, split.path("num_bytes").asLong, bytes)).toMap
  }

  /** Each split's size after the write; nothing if footers cannot tell, or too many would have to be read. */
  def after: Option[Map[String, Size]] = {
    val sizes = config.splits.flatMap { split =>
      val added = split.added.map(Size.of)
      keptSize(split).map(kept => split.name -> added.foldLeft(kept)(_ + _))
    }
    if (sizes.size == config.splits.size) Some(sizes.toMap) else None
  }

  private def keptSize(split: PlannedSplit): Option[Size] = {
    val gone = split.before.diff(split.kept)
    val (known, unknown) = gone.partition(file => knownRows.contains(file.path))
    val mostFooters = SpareFooters + gone.size + split.added.size
    stated.get(split.name) match {
      case Some(all) if split.kept.nonEmpty && unknown.size <= split.kept.size =>
        val knownGone = known.map(file => knownRows(file.path)).sum
        counted(unknown, mostFooters).map(size => all.without(size.rows + knownGone, gone.map(_.size).sum))
      case _ => counted(split.kept, mostFooters)
    }
  }

  private def counted(files: Seq[DataFile], mostFooters: Int): Option[Size] = {
    val areFew = files.size <= math.min(mostFooters, MaxFooters)
    val canTell = files.forall(file => FileNames.isParquet(file) || FileNames.isPlaceholder(file))
    if (areFew && canTell) Some(Background.driver.map(files)(sizeOf).foldLeft(Zero)(_ + _)) else None
  }

  private def sizeOf(file: DataFile): Size = {
    val unpublished = state.snapshot match {
      case pending: PendingSnapshot => pending.unpublished(file)
      case _ => None
    }
    unpublished match {
      case Some(written) => Size.of(written)
      case None if FileNames.isPlaceholder(file) => Size(0, 0, file.size)
      case None => Footers.size(state.snapshot, file)
    }
  }
}

private[write] object SplitSizes {
  private val Zero = Size(0, 0, 0)

  /** Each takes a rationed request. */
  private val MaxFooters = 1000

  /** A write reads one footer for each file that it changes, and so many more, before it leaves the counts out. */
  val SpareFooters: Int = 64
}
