package io.github.sparkhf.store.cache

import java.io.IOException
import java.lang.ref.SoftReference
import java.util.zip.CRC32

/**
 * One downloaded range of a file. It is served from memory until it has been written, and from its own file after that.
 * Every page is checked as it is served, so neither a damaged file nor a reused array can change a row.
 *
 * @param number
 *   unique in its cache
 * @param start
 *   where the range begins in `download`
 */
private final class Segment(val number: Long, val key: String, val span: Span, download: Array[Byte], start: Int) {
  import Segment._

  private val checksums = checksumsOf(download, start, span.length)

  // Soft, so that a JVM which is short of memory loses the segment and nothing else.
  private val unwritten = new SoftReference(download)

  def writeTo(folder: CacheFolder): Unit = {
    val bytes = unwritten.get
    if (bytes == null) throw new IOException("its memory was needed")
    folder.write(number, bytes, start, span.length)
    unwritten.clear()
  }

  /** Copies `wanted`, which lies within the segment, to `target` from `at` on. */
  def read(folder: CacheFolder, wanted: Span, target: Array[Byte], at: Int): Unit = {
    val from = (wanted.start - span.start).toInt
    val until = from + wanted.length
    val firstPage = from / PageBytes
    val inMemory = unwritten.get
    val stored = if (inMemory == null) Some(folder.open(number, firstPage * PageBytes)) else None
    try {
      val buffer = new Array[Byte](math.min(PageBytes, span.length))
      for (page <- firstPage to (until - 1) / PageBytes) {
        val pageStart = page * PageBytes
        val size = math.min(PageBytes, span.length - pageStart)
        stored match {
          case Some(file) => file.readNext(buffer, size)
          case None => System.arraycopy(inMemory, start + pageStart, buffer, 0, size)
        }
        if (checksum(buffer, 0, size) != checksums(page)) throw new IOException("its bytes have changed")
        val first = math.max(from, pageStart)
        System.arraycopy(
          buffer,
          first - pageStart,
          target,
          at + first - from,
          math.min(until, pageStart + size) - first
        )
      }
    } finally stored.foreach(_.close())
  }
}

private object Segment {
  val PageBytes: Int = 64 * 1024

  private def checksumsOf(bytes: Array[Byte], start: Int, length: Int): Array[Int] =
    (0 until length by PageBytes).map(at => checksum(bytes, start + at, math.min(PageBytes, length - at))).toArray

  private def checksum(bytes: Array[Byte], start: Int, length: Int): Int = {
    val crc = new CRC32
    crc.update(bytes, start, length)
    crc.getValue.toInt
  }
}
