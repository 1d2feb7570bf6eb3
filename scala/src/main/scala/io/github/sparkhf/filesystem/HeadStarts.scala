package io.github.sparkhf.filesystem

import scala.collection.mutable

import io.github.sparkhf.filesystem.ReadableFile.Key

/**
 * The downloads of large files that a stage's tasks will open next, so that the link does not idle while they decode.
 * Each file that is mostly read begins one more, so a query that reads little of its files begins none. Tasks are named
 * by their ids. Not thread-safe.
 *
 * @param begin
 *   starts to download a file, up to so many bytes ahead of its reader
 */
private final class HeadStarts[D <: AutoCloseable](begin: (UpcomingFile, Long) => D) {
  import HeadStarts._

  private val expected = mutable.Map.empty[Long, Iterator[UpcomingFile]]
  private val lastOpened = mutable.Map.empty[Long, Key]
  private val openedOrBegun = mutable.Set.empty[Key]
  private val downloads = mutable.Map.empty[Key, D]
  private var mostBytesAhead = FirstBytesAhead

  def isEmpty: Boolean = downloads.isEmpty

  /** Where a reader begins within a later split is not known, so those get no head start. */
  def expect(task: Long, files: Seq[UpcomingFile]): Unit = expected(task) = files.iterator.filter(_.split.start == 0)

  /** A download stays until its task moves on, since Spark 3 first opens a file just for its footer. */
  def noteOpened(task: Long, file: Key): Unit = {
    openedOrBegun += file
    lastOpened.put(task, file).filter(_ != file).foreach(drop)
  }

  def noteMostlyRead(task: Long, size: Long): Unit = if (size >= SmallestFileBytes) {
    for (files <- expected.get(task); next <- files.find(file => !openedOrBegun(file.readable.key))) {
      openedOrBegun += next.readable.key
      downloads(next.readable.key) = begin(next, math.min(2 * size, mostBytesAhead))
    }
    mostBytesAhead = Long.MaxValue
  }

  /** The caller must close the download. */
  def take(file: Key): Option[D] = downloads.remove(file)

  def endTask(task: Long): Unit = {
    expected -= task
    lastOpened.remove(task).foreach(drop)
  }

  def close(): Unit = downloads.keys.toVector.foreach(drop)

  private def drop(file: Key): Unit = take(file).foreach(_.close())
}

private object HeadStarts {

  /** A query with a limit often ends with its first file. */
  val FirstBytesAhead: Long = 8L << 20

  private val SmallestFileBytes = 1L << 20
}
