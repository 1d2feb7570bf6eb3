package io.github.sparkhf.formats.parquet

import io.github.sparkhf.prefetch.MemoryLimits

/**
 * Adds up the buffers of all columns of a part, each before it is allocated. For one thread.
 *
 * @param storedBytes
 *   of those columns in the part's largest row group
 */
private final class MemoryBudget(storedBytes: Long) {
  private var total = 0L

  /** For a page or a row, which Spark may have to copy whole. */
  def checkValue(bytes: Long): Unit = MemoryLimits.checkValue(bytes, storedBytes)

  /** A buffer is reused, so it counts with the largest size that it has had. */
  final class Buffer {
    private var size = 0L

    def growTo(bytes: Long): Unit = if (bytes > size) {
      total += bytes - size
      size = bytes
      MemoryLimits.checkTotal(total, storedBytes)
    }
  }
}
