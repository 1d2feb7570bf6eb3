package io.github.sparkhf.hub.http

import java.util.concurrent.atomic.AtomicLong

import org.slf4j.LoggerFactory

/** Says what is being waited for. Hundreds of requests can wait at once, so only a few lines are warnings. */
private[hub] object WaitLog {
  private val log = LoggerFactory.getLogger(classOf[HubClient])

  private val NoticeableSeconds = 5
  private val QuietMillis = 15000L
  private val lastWarning = new AtomicLong()

  /** @param seconds how long the wait has lasted, or is known to last */
  def apply(action: String, seconds: Long, why: String): Unit = {
    val line = s"Waiting for the Hub to $action ($seconds s): $why."
    val (last, now) = (lastWarning.get, System.currentTimeMillis())
    val isDue = seconds >= NoticeableSeconds && now - last >= TimeScale.pause(QuietMillis)
    if (isDue && lastWarning.compareAndSet(last, now)) log.warn(line) else log.info(line)
  }
}
