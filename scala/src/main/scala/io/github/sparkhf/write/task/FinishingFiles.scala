package io.github.sparkhf.write.task

import java.util.concurrent.Future

import scala.collection.mutable

import io.github.sparkhf.common.Background

/**
 * The files that a task finishes in the background while it goes on with the next. Only the task's thread may call it.
 *
 * @param maxBytes
 *   how large the unfinished files may be together. One file alone may have any size
 * @param onFinished
 *   gets each result in the task's thread, in the order in which the files were added
 */
private[write] final class FinishingFiles[A](pool: Background, maxBytes: Long)(onFinished: A => Unit) {
  import FinishingFiles._

  private val queue = mutable.Queue.empty[Unfinished[A]]

  /** Starts the work, and waits for earlier files while there are too many. */
  def add(size: Long)(finish: => A): Unit = {
    queue.enqueue(Unfinished(pool.submit(finish), size))
    while (isOverloaded) awaitOldest()
  }

  def awaitAll(): Unit = while (queue.nonEmpty) awaitOldest()

  private def isOverloaded: Boolean = queue.size > MaxFiles || (queue.size > 1 && queue.map(_.size).sum > maxBytes)

  private def awaitOldest(): Unit = onFinished(Background.await(queue.dequeue().result))
}

private object FinishingFiles {
  private val MaxFiles = 16

  private final case class Unfinished[A](result: Future[A], size: Long)
}
