package io.github.sparkhf.maintenance

import io.github.sparkhf.common.Background
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.UsageException
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.Footers

/** A split whose card counts more rows than its files hold. */
private final case class MissingRows(config: String, split: String, stated: Long, found: Long)

/** A purge that rewrites the history takes files out of old commits, and only their cards still tell of them. */
private object MissingRows {
  private val counters = new Background("count", 16)

  /** Looks at the configs of `old` that differ from those of `now`. A card that cannot be read proves nothing. */
  def find(old: Snapshot, now: Snapshot): Option[MissingRows] =
    try firstIn(old, now)
    catch { case _: DataException | _: UsageException => None }

  private def firstIn(old: Snapshot, now: Snapshot): Option[MissingRows] = {
    val layout = new DatasetLayout(old, Card.load(old))
    val isPresent = now.list("").toSet
    val hasSameCard = old.find(Card.FileNames).forall(isPresent)
    val shortfalls = for {
      name <- layout.configNames.iterator
      config <- layout.config(name).iterator
      files = config.splitNames.flatMap(config.files).distinct
      statedBytes = layout.card.infos.get(name).map(_.path("download_size").asLong)
      // Footers are read only if the sizes are short, or a split has no files.
      if statedBytes.exists(_ > files.map(_.size).sum) || config.statedRows.keys.exists(config.files(_).isEmpty)
      if !hasSameCard || filesOf(now, name) != files
      shortfall <- inConfig(old, config).iterator
    } yield shortfall
    shortfalls.take(1).toList.headOption
  }

  private def filesOf(snapshot: Snapshot, name: String): Seq[DataFile] =
    new DatasetLayout(snapshot, Card.load(snapshot)).config(name).toSeq.flatMap { config =>
      config.splitNames.flatMap(config.files).distinct
    }

  private def inConfig(snapshot: Snapshot, config: ResolvedConfig): Seq[MissingRows] = for {
    (split, stated) <- config.statedRows.toSeq
    files = config.files(split) if files.forall(FileNames.isParquet)
    found = counters.map(files)(Footers.rows(snapshot, _)).sum if found < stated
  } yield MissingRows(config.name, split, stated, found)
}
