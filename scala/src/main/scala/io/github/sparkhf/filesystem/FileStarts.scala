package io.github.sparkhf.filesystem

import java.util.concurrent.Future

import scala.collection.mutable

import io.github.sparkhf.filesystem.ReadableFile.Key

/**
 * The first bytes of the large files that a stage will open next, so that a task need not wait between two files. They
 * are fetched only once the stage has read half of some file in one run. Not thread-safe.
 *
 * @param fetch
 *   starts to download so many bytes of a file
 */
private final class FileStarts(fetch: (ReadableFile, Int) => Future[Array[Byte]]) {
  private val waiting = mutable.LinkedHashMap.empty[Key, ReadableFile]
  private val started = mutable.Map.empty[Key, Future[Array[Byte]]]
  private var mostlyRead = 0

  /** Each file that was mostly read pays for as many bytes, so a tiny one does not set off large downloads. */
  private var credit = 0L

  def expect(readable: ReadableFile): Unit = waiting(readable.key) = readable

  /** A start that is under way stays until it is taken, since Spark 3 first opens a file just for its footer. */
  def noteOpened(readable: ReadableFile): Unit = waiting -= readable.key

  def noteMostlyRead(size: Long): Unit = {
    mostlyRead += 1
    credit = math.min(credit + size, FileStarts.MostCredit)
  }

  def isEmpty: Boolean = started.isEmpty

  def take(readable: ReadableFile): Option[Future[Array[Byte]]] = started.remove(readable.key)

  /** Their number grows with what is read, so a query that stops early wastes little. */
  def startWhatFits(budget: Long): Unit = {
    val mostFiles = math.min(mostlyRead.toLong, budget / FileStarts.Bytes)
    while (started.size < mostFiles && waiting.values.headOption.exists(lengthOf(_) <= credit)) {
      val (key, next) = waiting.head
      waiting -= key
      credit -= lengthOf(next)
      started(key) = fetch(next, lengthOf(next))
    }
  }

  private def lengthOf(readable: ReadableFile): Int = math.min(readable.file.size, FileStarts.Bytes).toInt
}

private object FileStarts {

  /** Just under a power of two, so that an array with its header fills whole regions of the heap. */
  val Bytes: Long = (8L << 20) - 64

  /** Bounds the waste when a stage goes on to a scan that reads little of its files, as in a union. */
  private val MostCredit = 8 * Bytes
}
