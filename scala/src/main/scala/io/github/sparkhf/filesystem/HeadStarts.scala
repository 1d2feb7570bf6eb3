package io.github.sparkhf.filesystem

import scala.collection.mutable

import io.github.sparkhf.filesystem.ReadableFile.Key

/**
 * The downloads of large files that a stage's tasks will open next, so that the link does not idle while they decode.
 * Each file that is mostly read begins one or two more, so a query that reads little of its files begins none.
 * Tasks are named by their ids. Not thread-safe.
 *
 * @param begin
 *   starts to download a file, up to so many bytes ahead of its reader
 */
private final class HeadStarts[D <: AutoCloseable](begin: (UpcomingFile, Long) => D) {
  import HeadStarts._

  private val expected = mutable.Map.empty[Long, Iterator[UpcomingFile]]
  private val lastOpened = mutable.Map.empty[Long, Key]
  private val openedOrBegun = mutable.Set.empty[Key]
  private val downloads = mutable.LinkedHashMap.empty[Key, D]
  private var hasReadAFile, hasWasted = false
  private var mostDownloads = 0

  def isEmpty: Boolean = downloads.isEmpty

  /** Where a reader begins within a later split is not known, so those get no head start. */
  def expect(task: Long, files: Seq[UpcomingFile]): Unit = {
    expected(task) = files.iterator.filter(_.split.isFirst)
    mostDownloads = math.max(mostDownloads, DownloadsPerTask * expected.size)
  }

  /** A download stays until its task moves on, since Spark 3 first opens a file just for its footer. */
  def noteOpened(task: Long, file: Key): Unit = {
    openedOrBegun += file
    lastOpened.put(task, file).filter(_ != file).foreach(drop)
  }

  def noteMostlyRead(task: Long, size: Long): Unit = if (size >= SmallestFileBytes) {
    val isConfident = hasReadAFile && !hasWasted
    beginNext(task, if (isConfident) 2 * size else CautiousBytes)
    // A small file is decoded sooner than the next one arrives.
    if (isConfident && size < CautiousBytes && downloads.size < mostDownloads) beginNext(task, CautiousBytes)
    hasReadAFile = true
  }

  def noteWasted(): Unit = hasWasted = true

  /** The caller must close the download. */
  def take(file: Key): Option[D] = downloads.remove(file)

  def endTask(task: Long): Unit = {
    expected -= task
    lastOpened.remove(task).foreach(drop)
  }

  def close(): Unit = downloads.keys.toVector.foreach(drop)

  private def beginNext(task: Long, bytesAhead: Long): Unit =
    for (files <- expected.get(task); next <- files.find(file => !openedOrBegun(file.readable.key))) {
      // A task that stops early leaves its next file to nobody.
      if (downloads.size > mostDownloads) drop(downloads.head._1)
      openedOrBegun += next.readable.key
      downloads(next.readable.key) = begin(next, bytesAhead)
    }

  private def drop(file: Key): Unit = for (unused <- take(file)) {
    unused.close()
    noteWasted()
  }
}

private object HeadStarts {

  /** For the first head start, since a query with a limit often ends with one file, and for all after a wasted one. */
  val CautiousBytes: Long = 8L << 20

  private val DownloadsPerTask = 3
  private val SmallestFileBytes = 1L << 20
}
