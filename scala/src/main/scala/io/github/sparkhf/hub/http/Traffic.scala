package io.github.sparkhf.hub.http

import java.util.concurrent.CancellationException
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.LongAdder

import org.apache.http.client.methods.HttpUriRequest

import io.github.sparkhf.common.Background

/**
 * The requests of one task: counts them for Spark's metrics, and ends them all when the task ends.
 *
 * @param stage
 *   the id of the task's stage, if it is part of a scan
 */
final class Traffic(val stage: Option[Int] = None) {
  val bytes: LongAdder = new LongAdder()
  val requests: LongAdder = new LongAdder()
  val retries: LongAdder = new LongAdder()

  /** What the download cache served, which is not in `bytes`. */
  val cachedBytes: LongAdder = new LongAdder()

  private val running = ConcurrentHashMap.newKeySet[HttpUriRequest]()
  private val cancelled = new CountDownLatch(1)

  def cancel(): Unit = {
    cancelled.countDown()
    running.forEach(_.abort())
  }

  /** Cancels once the task is found killed, since Spark does not always interrupt its thread. End with `cancel`. */
  def cancelWhen(killed: () => Boolean): Unit = {
    val check: Runnable = () => if (killed()) cancel() else if (cancelled.getCount > 0) cancelWhen(killed)
    Background.timer.schedule(check, 250, TimeUnit.MILLISECONDS)
  }

  /** Sleeps, unless the task ends first. */
  private[http] def pause(millis: Long): Unit =
    if (cancelled.await(millis, TimeUnit.MILLISECONDS)) throw new CancellationException("The task has ended")

  private[http] def track[A](request: HttpUriRequest)(exchange: => A): A = {
    running.add(request)
    try {
      pause(0)
      requests.increment()
      exchange
    } finally running.remove(request)
  }
}
