package io.github.sparkhf.hub.http

import java.util.concurrent.atomic.AtomicLong
import java.util.concurrent.atomic.AtomicReference

import org.slf4j.LoggerFactory

/** Says what is being waited for. Hundreds of requests can wait at once, so only a few lines are warnings. */
object WaitLog {
  private val log = LoggerFactory.getLogger(classOf[HubClient])

  private val NoticeableSeconds = 5
  private val QuietMillis = 15000L
  private val lastWarning = new AtomicLong()
  private val unshown = new AtomicReference[(Long, String)]()

  /** @param seconds how long the wait has lasted, or is known to last */
  def apply(action: String, seconds: Long, why: String): Unit = {
    val line = s"Waiting for the Hub to $action ($seconds s): $why."
    val (last, now) = (lastWarning.get, System.currentTimeMillis())
    val isDue = seconds >= NoticeableSeconds && now - last >= TimeScale.pause(QuietMillis)
    if (isDue && lastWarning.compareAndSet(last, now)) {
      log.warn(line)
      unshown.set(System.nanoTime() -> line)
    } else log.info(line)
  }

  /** The latest warning, if it came after this `System.nanoTime` and nobody has taken it yet. */
  def takeWarning(since: Long): Option[String] = unshown.get match {
    case latest @ (time, line) if time - since >= 0 && unshown.compareAndSet(latest, null) => Some(line)
    case _ => None
  }
}
