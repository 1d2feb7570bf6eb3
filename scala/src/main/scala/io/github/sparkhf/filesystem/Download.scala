package io.github.sparkhf.filesystem

import org.apache.spark.TaskContext

import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.Prefetcher
import io.github.sparkhf.prefetch.RangeStream
import io.github.sparkhf.store.TaskTraffic

/**
 * Ranges of a file that arrive in the background, within the JVM's budget of memory.
 *
 * @param headStart
 *   for one that begins before its reader does, how many bytes it may fetch until then
 */
private[sparkhf] final class Download(
    readable: ReadableFile,
    ranges: Seq[ByteRange],
    isCautious: Boolean,
    headStart: Option[Long] = None
) extends AutoCloseable {
  private val prefetcher = new Prefetcher(readable.source, new Traffic, isCautious, headStart = headStart)
  private val input = prefetcher.nextInput()

  val end: Long = ranges.last.end
  val stream: RangeStream = input.plan(readable.file, Seq(Seq(ranges))).head.head

  def hasRetried: Boolean = prefetcher.traffic.retries.sum > 0

  def isMostlyUnreadHeadStart: Boolean = headStart.nonEmpty && stream.remaining > end / 2

  /** Ends the download with this thread's task at the latest, since not every reader closes its stream. */
  def tiedToTask(): Download = {
    for (task <- Option(TaskContext.get())) {
      // The listener must not hold the downloaded bytes until then.
      val toClose = prefetcher
      task.addTaskCompletionListener[Unit](_ => toClose.close())
    }
    TaskTraffic.cancelWhenKilled(prefetcher.traffic)
    this
  }

  /** For a single range. False if the position is not in what is left of it. */
  def skipTo(target: Long): Boolean = {
    val next = end - stream.remaining
    target >= next && target < end && stream.skip(target - next) == target - next
  }

  override def close(): Unit = {
    prefetcher.close()
    input.close()
  }
}
