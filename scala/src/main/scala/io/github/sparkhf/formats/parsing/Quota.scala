package io.github.sparkhf.formats.parsing

import java.util.concurrent.Semaphore

/**
 * How much of a file, or of all members of an archive, is to be read. A sample stops at the first row past `bytes`.
 *
 * @param setsTypes
 *   whether `datasets` takes its types from this file. Then the sample goes at least as far as it does
 */
final class Quota(val bytes: Long, val setsTypes: Boolean = false) extends AutoCloseable {
  private var hasTurn = false

  /** Whether the sample stopped with rows unread. */
  var leftRows: Boolean = false

  /** Whether the sample turned out to need all of its file, however long that is. */
  var takesAll: Boolean = false

  /** The bytes of text that were read so far. */
  var spent: Long = 0L

  def isLimited: Boolean = bytes != Long.MaxValue

  /** Many files are sampled at once, so those that run into a very long row take turns, to keep within the heap. */
  def awaitRoomFor(rowBytes: Long): Unit =
    if (rowBytes > Quota.LongRowBytes && isLimited && !hasTurn) {
      Quota.longRowTurn.acquire()
      hasTurn = true
    }

  override def close(): Unit = if (hasTurn) {
    hasTurn = false
    Quota.longRowTurn.release()
  }
}

object Quota {
  private val LongRowBytes = Runtime.getRuntime.maxMemory / 256
  private val longRowTurn = new Semaphore(1)

  def unlimited: Quota = new Quota(Long.MaxValue)
}
