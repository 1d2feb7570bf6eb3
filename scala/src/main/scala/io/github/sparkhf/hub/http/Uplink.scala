package io.github.sparkhf.hub.http

import java.util.ArrayDeque

/**
 * Lets as many uploads run at once as the link can finish well within the five minutes that `hf_xet` gives each.
 *
 * It keeps a window of bytes that may be on their way. An upload that took half the target time widens the window by
 * its size, and one that took twice as long narrows it by half its size. The first upload on a fast link therefore
 * opens it fully, and a link that limits each connection gets more connections.
 */
private[http] final class Uplink(nowMillis: () => Long) {
  import Uplink._

  private val queue = new ArrayDeque[Object]()
  private var windowBytes = FirstWindowBytes
  private var running = 0
  @volatile private var runningBytes = 0L
  @volatile private var bytesPerMilli = SlowBytesPerMilli

  /**
   * How long an upload may seem silent although it is not. What was written can wait in the buffers of the system and
   * the network until the link has carried all that is on its way.
   */
  def backlogMillis: Long = math.min((2 * runningBytes / bytesPerMilli).toLong, LongestBacklogMillis)

  /** Runs the upload once there is room for it. `isStored` tells whether its result shows the link's speed. */
  def carry[A](bytes: Long, traffic: Traffic)(upload: => A)(isStored: A => Boolean): A = {
    enter(bytes, traffic)
    try {
      val start = nowMillis()
      val result = upload
      if (bytes >= TimedBytes && isStored(result)) measured(bytes, math.max(nowMillis() - start, 1L))
      result
    } catch {
      case stall: Stalled =>
        slowDown()
        throw stall
    } finally leave(bytes)
  }

  private def enter(bytes: Long, traffic: Traffic): Unit = synchronized {
    val turn = new Object
    queue.add(turn)
    def hasRoom = running < FewestUploads || runningBytes + bytes <= windowBytes
    try
      while ((queue.peek() ne turn) || !hasRoom) {
        wait(CancelCheckMillis)
        traffic.pause(0) // Throws if the task was cancelled.
      }
    finally {
      queue.remove(turn)
      notifyAll()
    }
    running += 1
    runningBytes += bytes
  }

  private def leave(bytes: Long): Unit = synchronized {
    running -= 1
    runningBytes -= bytes
    notifyAll()
  }

  private def measured(bytes: Long, millis: Long): Unit = synchronized {
    // Room that was not in use has proved nothing.
    val proven = if (millis > TargetMillis) math.min(windowBytes, runningBytes) else windowBytes
    windowBytes = math.min(proven + bytes * TargetMillis / millis - bytes, WidestWindowBytes)
    bytesPerMilli = bytes.toDouble / millis
  }

  private def slowDown(): Unit = synchronized {
    windowBytes = math.min(windowBytes, runningBytes) / 2
    bytesPerMilli = math.min(bytesPerMilli, SlowBytesPerMilli)
  }
}

private[http] object Uplink {

  /** All of a JVM's uploads share one link. */
  val shared: Uplink = new Uplink(() => System.nanoTime() / 1000000)

  private val TargetMillis = 120000L
  private val LongestBacklogMillis = 300000L
  private val FewestUploads = 2

  /** A smaller upload shows the link's latency, or a burst that it allows, and not its speed. */
  private val TimedBytes = 1L << 20
  private val CancelCheckMillis = 100L

  /** At 2 Mbit/s this takes a little over three minutes. */
  private val FirstWindowBytes = 48L << 20
  private val WidestWindowBytes = 4L << 30

  /** Assumed until an upload has been timed. */
  private val SlowBytesPerMilli = 64.0
}
