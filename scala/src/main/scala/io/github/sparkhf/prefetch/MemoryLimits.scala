package io.github.sparkhf.prefetch

import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.Semaphore
import java.util.concurrent.TimeUnit

import org.apache.spark.TaskContext

import io.github.sparkhf.errors.PastLimit

/**
 * Keeps a small file from filling the heap. What is unpacked from it may take a share of the heap, and beyond that only
 * a few times its stored size. The shares leave room for the copies that Spark makes of a row, but not for those of
 * several tasks, so tasks that need much of a share take turns.
 */
object MemoryLimits {
  private val Heap = Runtime.getRuntime.maxMemory
  private val UsualRatio = 8.0

  /** Tasks that must run together, as those of a barrier do, would otherwise wait for ever. */
  private val MaxWaitSeconds = 60L

  private val turn = new Semaphore(1, true)
  private val tasksThatWaited = ConcurrentHashMap.newKeySet[Long]()

  /** For one value, or one page of values. */
  def checkValue(bytes: Long, storedBytes: Long): Unit = check(bytes, Heap / 6, storedBytes)

  /** For all that a reader holds at one time. */
  def checkTotal(bytes: Long, storedBytes: Long): Unit = check(bytes, Heap / 3, storedBytes)

  private def check(bytes: Long, share: Long, storedBytes: Long): Unit = {
    val limit = math.min(share + UsualRatio * storedBytes, 0.75 * Heap).toLong
    if (bytes > limit)
      throw new PastLimit(s"it needs ${bytes >> 20} MiB of memory at once, past the limit of ${limit >> 20} MiB")
    if (bytes > share / 3 + UsualRatio * storedBytes) Option(TaskContext.get()).foreach(awaitTurn)
  }

  private def awaitTurn(task: TaskContext): Unit = if (tasksThatWaited.add(task.taskAttemptId())) {
    task.addTaskCompletionListener[Unit](_ => tasksThatWaited.remove(task.taskAttemptId()))
    if (turn.tryAcquire(MaxWaitSeconds, TimeUnit.SECONDS)) task.addTaskCompletionListener[Unit](_ => turn.release())
  }
}
