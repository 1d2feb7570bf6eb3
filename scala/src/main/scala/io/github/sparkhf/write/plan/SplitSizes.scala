package io.github.sparkhf.write.plan

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.WrittenFile

/** What `dataset_info` says of a split. `datasets` refuses to load one whose `rows` are wrong. */
private[plan] final case class Size(rows: Long, memoryBytes: Long, fileBytes: Long) {
  def +(other: Size): Size = Size(rows + other.rows, memoryBytes + other.memoryBytes, fileBytes + other.fileBytes)

  def -(other: Size): Size =
    Size(rows - other.rows, math.max(memoryBytes - other.memoryBytes, 0), fileBytes - other.fileBytes)
}

/** Counts the splits of the written config: from the card while that matches the files, else from their footers. */
private[plan] final class SplitSizes(state: DatasetState) {
  import SplitSizes._

  // Other writers add files and leave the card as it was, which shows in its total.
  private val stated: Map[String, Size] = {
    val present = state.siblings ++ state.own
    val fileBytes = present.map(split => split.name -> split.files.map(_.size).sum).toMap
    val withRows = present.filter(_.hasRows).map(split => fileBytes(split.name)).sum
    (for {
      info <- state.card.infos.get(state.configName).toSeq
      if Seq(withRows, fileBytes.values.sum).contains(info.path("download_size").asLong(-1))
      split <- info.path("splits").items if split.hasNonNull("num_examples")
      name = split.path("name").asText
      bytes <- fileBytes.get(name)
    } yield name -> Size(split.path("num_examples").asLong, split.path("num_bytes").asLong, bytes)).toMap
  }

  /** Each split's size after the write; nothing if too many footers would have to be read. */
  def after(kept: Seq[DataFile], added: Seq[WrittenFile]): Option[Map[String, Size]] = {
    val own = state.own.filter(_ => kept.nonEmpty).fold(Option(Zero))(sizeOf(_, kept))
    val written = added.map(file => Size(file.rows, file.encoded.memoryBytes, file.stored.size))
    val sizes = state.siblings.map(split => split.name -> sizeOf(split, split.files)) :+
      (state.request.options.split -> own.map(written.foldLeft(_)(_ + _)))
    if (sizes.exists(_._2.isEmpty)) None else Some(sizes.map { case (name, size) => name -> size.get }.toMap)
  }

  private def sizeOf(split: ExistingSplit, files: Seq[DataFile]): Option[Size] = {
    val gone = split.files.diff(files)
    stated.get(split.name).filter(_ => gone.size <= files.size).fold(counted(files))(all => counted(gone).map(all - _))
  }

  private def counted(files: Seq[DataFile]): Option[Size] = Some(files).filter(_.size <= MaxFooters).map { some =>
    Background.driver
      .map(some) { file =>
        if (FileNames.isPlaceholder(file)) Size(0, 0, file.size) else Footers.size(state.snapshot, file)
      }
      .foldLeft(Zero)(_ + _)
  }
}

private object SplitSizes {
  private val Zero = Size(0, 0, 0)

  /** Each takes a rationed request. */
  private val MaxFooters = 1000
}
