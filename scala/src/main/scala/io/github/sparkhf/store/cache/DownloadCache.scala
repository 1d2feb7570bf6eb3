package io.github.sparkhf.store.cache

import java.io.IOException
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicLong

import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.hub.http.Traffic

/**
 * The ranges that one JVM has downloaded, on its local disk. A key stands for bytes that never change, and whoever
 * passes it may read them. Whatever goes wrong with the disk costs only a download. Thread-safe.
 *
 * @param heapBytes
 *   bounds the index, and the downloads that wait to be written
 */
final class DownloadCache private[cache] (folder: CacheFolder, maxBytes: Long, heapBytes: Long) {
  import DownloadCache._

  private val index = new SegmentIndex(maxSegments = (heapBytes / HeapPerSegment).min(Int.MaxValue).toInt)
  private val numbers = new AtomicLong()
  private val waitingBytes = new AtomicLong()
  private val maxWaitingBytes = math.min(heapBytes / 16, 512L << 20)
  @volatile private var isClosed = false

  /**
   * The span's bytes, of which only those that the cache lacks are downloaded.
   *
   * @param maxRequests
   *   with more gaps than this, one download covers them all
   */
  def read(key: String, span: Span, maxRequests: Int, traffic: Traffic)(download: Span => Array[Byte]): Array[Byte] = {
    lazy val result = new Array[Byte](span.length)
    def positionOf(part: Span): Int = (part.start - span.start).toInt

    val served = index.overlapping(key, span).flatMap { segment =>
      val part = segment.span.within(span)
      val isIntact = orDrop(segment)(segment.read(folder, part, result, positionOf(part)))
      index.use(segment, traffic.stage)
      if (isIntact) Some(part) else None
    }
    def fetch(gap: Span): Array[Byte] = {
      val bytes = download(gap)
      keep(key, gap, bytes, traffic.stage)
      bytes
    }

    if (served.isEmpty) fetch(span)
    else {
      val exact = span.without(served)
      val gaps = if (exact.size <= maxRequests) exact else Vector(Span(exact.head.start, exact.last.end))
      val fetched = if (gaps.size > 1) gapDownloads.map(gaps)(fetch) else gaps.map(fetch)
      for ((gap, bytes) <- gaps.zip(fetched)) System.arraycopy(bytes, 0, result, positionOf(gap), gap.length)
      traffic.cachedBytes.add(span.length - gaps.map(_.length).sum)
      result
    }
  }

  /** How many bytes of the span the cache has. */
  def held(key: String, span: Span): Long = index.overlapping(key, span).map(_.span.within(span).length.toLong).sum

  def forget(key: String): Unit = index.overlapping(key, Span(0, Long.MaxValue)).foreach(drop)

  private[cache] def clear(): Unit = index.all.foreach(drop)

  /** Writes nothing more, so that Spark can remove the folder. */
  private[cache] def close(): Unit = {
    isClosed = true
    awaitWrites()
  }

  private[cache] def awaitWrites(): Unit = {
    val deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(MaxWaitSeconds)
    while (waitingBytes.get > 0 && System.nanoTime() < deadline) Thread.sleep(5)
  }

  /** Never waits for the disk: what it cannot take soon is not kept. */
  private def keep(key: String, span: Span, bytes: Array[Byte], stage: Option[Int]): Unit =
    for (gap <- span.without(index.overlapping(key, span).map(_.span)))
      if (waitingBytes.get + gap.length <= maxWaitingBytes) {
        val segment = new Segment(numbers.incrementAndGet(), key, gap, bytes, (gap.start - span.start).toInt)
        val evicted = index.add(segment, stage, limit)
        if (evicted.nonEmpty || index.contains(segment)) {
          waitingBytes.addAndGet(gap.length)
          writers.submit {
            try {
              evicted.foreach(drop)
              write(segment)
            } finally waitingBytes.addAndGet(-gap.length)
          }
        }
      }

  /** Shuffles and spills need the disk too, and cannot do without it. */
  private def limit: Long = math.min(maxBytes, (folder.freeBytes + index.bytes) / ShareOfFreeDisk)

  private def write(segment: Segment): Unit = if (!isClosed && index.contains(segment)) {
    orDrop(segment)(segment.writeTo(folder))
    // It may have been evicted meanwhile.
    if (!index.contains(segment)) drop(segment)
  }

  private def orDrop(segment: Segment)(work: => Unit): Boolean =
    try { work; true }
    catch {
      case failure: IOException =>
        log.debug(s"Dropping a range from the download cache: $failure")
        drop(segment)
        false
    }

  private def drop(segment: Segment): Unit = {
    index.remove(segment)
    folder.delete(segment.number)
  }
}

private object DownloadCache {
  private val ShareOfFreeDisk = 4
  private val MaxWaitSeconds = 5L

  /** An entry takes about 400 bytes, so the index stays within a fortieth of the heap. */
  private val HeapPerSegment = 16 * 1024

  private val log = LoggerFactory.getLogger(classOf[DownloadCache])
  private val writers = new Background("cache", 2)
  private val gapDownloads = new Background("gaps", 128)
}
