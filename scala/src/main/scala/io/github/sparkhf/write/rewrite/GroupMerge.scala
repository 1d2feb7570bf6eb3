package io.github.sparkhf.write.rewrite

import io.github.sparkhf.options.ParquetOptions
import io.github.sparkhf.prefetch.PartInput

/** Writes the small row groups of some files with one schema as large ones, keeping the values as they are stored. */
private final class GroupMerge(job: RewriteJob, olds: Seq[OldFile], options: ParquetOptions, target: NewFile) {
  import GroupMerge._

  private val leaves = olds.head.footer.schema.leaves.map(StoredLeaf.unchanged)
  private val noEdits = EditList.empty

  // A dictionary of numbers takes several times its size in memory, so the columns share one allowance.
  private val dictionaryShare = math.max(256, SharedDictionaryBytes / leaves.size)
  private val settings = options.copy(dictionaryBytes = math.min(options.dictionaryBytes, dictionaryShare))

  def run(input: PartInput): Unit = {
    // All are planned first, so that the next files download while one is encoded.
    val planned = olds.flatMap { old =>
      val groups = old.footer.rowGroups
      val stages = groups.flatMap(group => leaves.indices.map(leaf => Seq(Seq(group.range(leaf)))))
      val streams = job.reading(old.file)(input.plan(old.file, stages, old.footer.tail)).map(_.head)
      groups.zip(streams.grouped(leaves.size).toSeq).map { case (group, chunks) => (old, group, chunks) }
    }
    input.markPlanned()

    val rest = planned.iterator
    while (rest.hasNext) Spool.using { spool =>
      val encoders = leaves.map(_.encoder(settings, spool))
      var rows, bytes = 0L
      while (rest.hasNext && bytes < GroupBytes) {
        val (old, group, chunks) = rest.next()
        for (leaf <- leaves.indices) job.reading(old.file) {
          val chunk = new OldChunk(leaves(leaf).old, group, chunks(leaf))
          val categories = if (old.categorical(leaf)) Some(AllCategories) else None
          leaves(leaf).copyRows(chunk, noEdits, categories, encoders(leaf).buffer)
          chunks(leaf).close()
        }
        rows += group.rows
        bytes += group.chunks.map(_.getMeta_data.getTotal_uncompressed_size).sum
      }
      val merged = target.add(new NewGroup(rows, leaves.size))
      for (leaf <- leaves.indices) merged.chunks(leaf) = target.place(leaves(leaf).flush(encoders(leaf), rows, target))
    }
  }
}

private object GroupMerge {

  /** Before compression, as in a plain write. */
  private val GroupBytes = 32L << 20

  private val SharedDictionaryBytes = 32 << 20

  private val AllCategories = Categories(_ => true, losesSome = false)
}
