package io.github.sparkhf.write.parquet

import io.github.sparkhf.options.Chunking
import io.github.sparkhf.options.ParquetOptions

/**
 * Decides where pages or row groups end. Between the two sizes the rows' content decides, so after an edit the ends
 * soon fall where they fell before, the same bytes follow, and Xet need not upload them again.
 *
 * @param spread
 *   how many bytes pass on average between the minimum and an end
 */
private final class PageBoundaries(minBytes: Long, maxBytes: Long, spread: Long) {
  private var filled = 0L

  /** Whether the end comes after a row of this many bytes, given a hash of the latest rows. */
  def endsAfter(bytes: Long, hash: Long): Boolean = {
    filled += bytes
    filled >= maxBytes || filled >= minBytes && ((PageBoundaries.mix(hash) >>> 36) * spread >>> 28) < bytes
  }

  def restart(): Unit = filled = 0
}

private object PageBoundaries {
  private val MaxRowGroupBytes = 64L << 20

  def ofPages(options: ParquetOptions): PageBoundaries = (options.chunking, options.pageBytes) match {
    case (Some(chunking), Some(cap)) if cap < chunking.maxBytes =>
      byContent(Chunking(math.min(chunking.minBytes, cap / 4), cap, chunking.normLevel))
    case (Some(chunking), _) => byContent(chunking)
    case (None, cap) => bySize(cap.getOrElse(Chunking().maxBytes))
  }

  def ofRowGroups(options: ParquetOptions): PageBoundaries =
    if (options.chunking.isEmpty || options.rowGroupRows.isDefined) bySize(MaxRowGroupBytes)
    else byContent(Chunking(MaxRowGroupBytes / 4, MaxRowGroupBytes))

  /** Spreads every bit over the whole word. */
  def mix(value: Long): Long = {
    val folded = (value ^ value >>> 32) * 0x9e3779b97f4a7c15L
    (folded ^ folded >>> 29) * 0xbf58476d1ce4e5b9L
  }

  // With a quarter of the range as the spread, one end in fifty is forced by the maximum.
  private def byContent(sizes: Chunking): PageBoundaries = {
    val spread = (sizes.maxBytes - sizes.minBytes) / 4.0 / math.pow(2, sizes.normLevel.toDouble)
    new PageBoundaries(sizes.minBytes, sizes.maxBytes, spread.toLong)
  }

  private def bySize(bytes: Long): PageBoundaries = new PageBoundaries(bytes, bytes, 0)
}
