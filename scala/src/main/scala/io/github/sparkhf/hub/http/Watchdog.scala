package io.github.sparkhf.hub.http

import java.util.concurrent.ScheduledFuture
import java.util.concurrent.TimeUnit.MILLISECONDS
import java.util.concurrent.atomic.AtomicLong

import io.github.sparkhf.common.Background

/** Aborts an exchange that stalls or crawls. Socket timeouts would miss a trickle, and any stall while sending. */
private[http] final class Watchdog(patienceMillis: Long, abort: () => Unit) extends AutoCloseable {
  private val movedInWindow = new AtomicLong()
  @volatile private var fired = false

  private val check: ScheduledFuture[_] = Background.timer.scheduleWithFixedDelay(
    () => if (movedInWindow.getAndSet(0) < Watchdog.MinBytesPerWindow) { fired = true; abort() },
    patienceMillis,
    patienceMillis,
    MILLISECONDS
  )

  def moved(bytes: Int): Unit = movedInWindow.addAndGet(bytes.toLong)

  def hasFired: Boolean = fired

  override def close(): Unit = check.cancel(false)
}

private[http] object Watchdog {
  private val MinBytesPerWindow = 64 * 1024
}
