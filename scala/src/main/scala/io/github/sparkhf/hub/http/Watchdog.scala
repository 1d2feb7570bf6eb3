package io.github.sparkhf.hub.http

import java.io.IOException
import java.util.concurrent.ScheduledFuture
import java.util.concurrent.TimeUnit.MILLISECONDS
import java.util.concurrent.atomic.AtomicLong

import io.github.sparkhf.common.Background

/** An exchange was aborted after it had moved next to nothing for so long. */
private[http] final class Stalled(val silentMillis: Long) extends IOException("the connection stalled")

/**
 * Aborts an exchange that stalls or crawls, or whose thread is interrupted. Socket timeouts would miss a trickle and
 * any stall while sending, and a blocked socket ignores interrupts.
 */
private[http] final class Watchdog(patienceMillis: () => Long, abort: () => Unit) extends AutoCloseable {
  import Watchdog._

  private val caller = Thread.currentThread()
  private val bytesSinceAlive = new AtomicLong()
  private var aliveAt = System.nanoTime()
  @volatile private var found: Option[Stalled] = None

  private val checks: ScheduledFuture[_] =
    Background.timer.scheduleWithFixedDelay(() => check(), CheckMillis, CheckMillis, MILLISECONDS)

  def moved(bytes: Int): Unit = bytesSinceAlive.addAndGet(bytes.toLong)

  def stall: Option[Stalled] = found

  override def close(): Unit = checks.cancel(false)

  private def check(): Unit = {
    val patience = patienceMillis()
    if (caller.isInterrupted) abort()
    else if (bytesSinceAlive.get >= SignOfLifeBytes) {
      bytesSinceAlive.set(0)
      aliveAt = System.nanoTime()
    } else if (System.nanoTime() - aliveAt > MILLISECONDS.toNanos(TimeScale.timeout(patience))) {
      found = Some(new Stalled(patience))
      abort()
    }
  }
}

private object Watchdog {
  private val SignOfLifeBytes = 64 * 1024
  private val CheckMillis = 100L
}
