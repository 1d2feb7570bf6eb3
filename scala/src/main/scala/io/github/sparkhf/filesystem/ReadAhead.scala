package io.github.sparkhf.filesystem

import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit

import scala.collection.concurrent.TrieMap
import scala.collection.mutable

import org.apache.spark.TaskContext

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.filesystem.ReadableFile.Key
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.store.DataFile

/**
 * Fetches the files that a stage will open next in this JVM, since each task opens its own one after another. A small
 * file is fetched whole. A large one is resolved, and its end is fetched if it is columnar. See also [[HeadStarts]].
 */
private[filesystem] final class ReadAhead private (stage: Int) {
  import ReadAhead._

  private val traffic = new Traffic
  private val tasks = mutable.Set.empty[Long]
  private val seen = mutable.Set.empty[Key]
  private val waiting = mutable.LinkedHashMap.empty[Key, ReadableFile]
  private val portions = mutable.Map.empty[Key, CompletableFuture[Array[Byte]]]
  private val headStarts = new HeadStarts[Download](beginDownload)
  private var reservedBytes = 0L
  private var opened, runningTasks = 0

  private def open(task: TaskContext, readable: ReadableFile, isFirstSplit: Boolean, upcoming: => Seq[UpcomingFile]) = {
    val isNewTask = addTask(task)
    if (isNewTask) task.addTaskCompletionListener[Unit](_ => endTask(task))
    val next = if (isNewTask) upcoming else Nil
    synchronized {
      val key = readable.key
      opened += 1
      seen += key
      waiting -= key
      if (isFirstSplit) headStarts.noteOpened(task.taskAttemptId(), key)
      if (isNewTask)
        headStarts.expect(task.taskAttemptId(), next.filter(each => portionOf(each.readable.file) != WholeFile))
      val download = portions.remove(key)
      if (download.nonEmpty) reservedBytes -= mostBytesOf(readable.file)
      for (file <- next.map(_.readable) if seen.add(file.key)) waiting(file.key) = file
      startWhatFits()
      download.filter(_ => portionOf(readable.file) != OnlyAddress)
    }
  }

  /** False if the task is known already. */
  private def addTask(task: TaskContext): Boolean = synchronized {
    val isNew = tasks.add(task.taskAttemptId())
    if (isNew) runningTasks += 1
    isNew
  }

  private def noteWasted(): Unit = synchronized(headStarts.noteWasted())

  private def noteMostlyRead(size: Long): Unit =
    synchronized(headStarts.noteMostlyRead(TaskContext.get().taskAttemptId(), size))

  private def takeHeadStart(readable: ReadableFile): Option[Download] = {
    val download = synchronized(headStarts.take(readable.key))
    if (download.exists(_.hasRetried)) {
      // It may have given up during an outage that is over by now.
      download.foreach(_.close())
      None
    } else download
  }

  /** The window grows with what is read, so a query that stops early wastes little. */
  private def startWhatFits(): Unit = {
    val share = Budget / math.max(1, ofStages.size)
    val mostPortions = math.min(FirstFiles + 2 * opened, MostFiles)
    def fits(next: ReadableFile) = reservedBytes + mostBytesOf(next.file) <= share
    while (portions.size < mostPortions && waiting.values.headOption.exists(fits)) {
      val (key, next) = waiting.head
      waiting -= key
      reservedBytes += mostBytesOf(next.file)
      portions(key) = pool.submit(fetchPortion(next))
    }
  }

  private def fetchPortion(next: ReadableFile): Array[Byte] = portionOf(next.file) match {
    case WholeFile => next.source.read(next.file, 0, next.file.size.toInt, traffic)
    case EndOfFile => FileEnd.read(next, traffic)
    case OnlyAddress =>
      next.source.prepare(next.file)
      Array.emptyByteArray
  }

  /** An executor is not told when a stage ends. */
  private def endTask(task: TaskContext): Unit = synchronized {
    headStarts.endTask(task.taskAttemptId())
    runningTasks -= 1
    val tasksSoFar = tasks.size
    val closeIfIdle: Runnable = () => synchronized(if (tasks.size == tasksSoFar) close())
    if (runningTasks == 0 && portions.isEmpty && headStarts.isEmpty) close()
    else if (runningTasks == 0) Background.timer.schedule(closeIfIdle, IdleSeconds, TimeUnit.SECONDS)
  }

  private def close(): Unit = {
    ofStages.remove(stage, this)
    portions.values.foreach(_.cancel(false))
    portions.clear()
    waiting.clear()
    headStarts.close()
    traffic.cancel()
  }
}

private[sparkhf] object ReadAhead {
  private[filesystem] val MostFiles = 128

  private val FirstFiles = 8
  private val IdleSeconds = 2L
  private val LargestWholeFile = 8L << 20
  private val Budget = math.min(Runtime.getRuntime.maxMemory / 16, 256L << 20)

  private val pool = new Background("read-ahead", 64)
  private val ofStages = TrieMap.empty[Int, ReadAhead]

  /** Notes that this thread opens the file. Gives its last bytes or all of them, if they are on their way. */
  def open(
      caller: Caller,
      split: Option[FileScans.Split],
      readable: ReadableFile
  ): Option[CompletableFuture[Array[Byte]]] =
    Option(TaskContext.get()).filter(_ => caller.role.readsListedFiles).flatMap { task =>
      val stage = task.stageId()
      def upcoming = split.toSeq.flatMap(caller.upcoming(stage, _))
      ofStages.getOrElseUpdate(stage, new ReadAhead(stage)).open(task, readable, split.forall(_.isFirst), upcoming)
    }

  /** Notes that this thread is near the end of a file of this size, having read half of it in one run. */
  private[filesystem] def noteMostlyRead(size: Long): Unit = ofThisStage.foreach(_.noteMostlyRead(size))

  /** Notes that this thread has taken a head start and read little of it. */
  private[filesystem] def noteWasted(): Unit = ofThisStage.foreach(_.noteWasted())

  /** The download of a large file from its first byte on, if one was begun. It is given only once. */
  private[filesystem] def takeHeadStart(readable: ReadableFile): Option[Download] =
    ofThisStage.flatMap(_.takeHeadStart(readable)).map(_.tiedToTask())

  private def beginDownload(next: UpcomingFile, bytesAhead: Long): Download = {
    val range = ByteRange(0, math.min(next.split.end, next.readable.file.size))
    new Download(next.readable, Seq(range), isCautious = false, Some(bytesAhead))
  }

  private def ofThisStage: Option[ReadAhead] = Option(TaskContext.get()).flatMap(task => ofStages.get(task.stageId()))

  /** What is fetched of a file as soon as it is expected. */
  private sealed trait Portion
  private case object WholeFile extends Portion
  private case object EndOfFile extends Portion
  private case object OnlyAddress extends Portion

  private def portionOf(file: DataFile): Portion =
    if (HubInputStream.isColumnar(file) && file.size > FileEnd.MostBytes) EndOfFile
    else if (file.size > 0 && file.size <= LargestWholeFile) WholeFile
    else OnlyAddress

  private def mostBytesOf(file: DataFile): Long = portionOf(file) match {
    case WholeFile => file.size
    case EndOfFile => FileEnd.MostBytes.toLong
    case OnlyAddress => 0
  }
}
