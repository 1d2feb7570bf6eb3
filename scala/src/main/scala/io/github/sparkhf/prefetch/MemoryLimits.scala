package io.github.sparkhf.prefetch

import io.github.sparkhf.errors.PastLimit

/**
 * Keeps a small file from filling the heap. What is unpacked from it may take a share of the heap, and beyond that only
 * a few times its stored size. The shares leave room for other tasks, and for the copies that Spark makes of a row.
 */
object MemoryLimits {
  private val Heap = Runtime.getRuntime.maxMemory
  private val UsualRatio = 8.0

  /** For one value, or one page of values. */
  def checkValue(bytes: Long, storedBytes: Long): Unit = check(bytes, Heap / 6, storedBytes)

  /** For all that a reader holds at one time. */
  def checkTotal(bytes: Long, storedBytes: Long): Unit = check(bytes, Heap / 3, storedBytes)

  private def check(bytes: Long, share: Long, storedBytes: Long): Unit = {
    val limit = math.min(share + UsualRatio * storedBytes, 0.75 * Heap).toLong
    if (bytes > limit)
      throw new PastLimit(s"it needs ${bytes >> 20} MiB of memory at once, past the limit of ${limit >> 20} MiB")
  }
}
