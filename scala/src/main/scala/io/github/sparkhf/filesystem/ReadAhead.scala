package io.github.sparkhf.filesystem

import java.util.concurrent.CompletableFuture
import java.util.concurrent.Future
import java.util.concurrent.TimeUnit

import scala.collection.concurrent.TrieMap
import scala.collection.mutable

import org.apache.spark.TaskContext

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.filesystem.ReadableFile.Key
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile

/**
 * Fetches the files that a stage will open next in this JVM, since each task opens its own one after another. A small
 * file is fetched whole. A large one is resolved, and its end and its start are fetched where that pays.
 */
private[filesystem] final class ReadAhead private (stage: Int) {
  import ReadAhead._

  private val traffic = new Traffic
  private val tasks = mutable.Set.empty[Long]
  private val seen = mutable.Set.empty[Key]
  private val waiting = mutable.LinkedHashMap.empty[Key, UpcomingFile]
  private val downloads = mutable.Map.empty[Key, CompletableFuture[Array[Byte]]]
  private val starts = new FileStarts(fetchStart)
  private var reservedBytes = 0L
  private var opened, runningTasks = 0

  private def open(task: TaskContext, readable: ReadableFile, upcoming: => Seq[UpcomingFile]) = {
    val isNewTask = synchronized(tasks.add(task.taskAttemptId()))
    if (isNewTask) {
      synchronized(runningTasks += 1)
      task.addTaskCompletionListener[Unit](_ => endTask())
    }
    val next = if (isNewTask) upcoming else Nil
    synchronized {
      val key = readable.key
      opened += 1
      seen += key
      waiting -= key
      starts.noteOpened(readable)
      val download = downloads.remove(key)
      if (download.nonEmpty) reservedBytes -= mostBytesOf(readable.file)
      for (file <- next if seen.add(file.readable.key)) waiting(file.readable.key) = file
      startWhatFits()
      download.filter(_ => portionOf(readable.file) != OnlyAddress)
    }
  }

  private def noteMostlyRead(size: Long): Unit = synchronized {
    starts.noteMostlyRead(size)
    startWhatFits()
  }

  private def takeStart(readable: ReadableFile): Option[Future[Array[Byte]]] = synchronized {
    val start = starts.take(readable)
    startWhatFits()
    start
  }

  private def fetchStart(next: ReadableFile, length: Int): Future[Array[Byte]] =
    pool.submit(next.source.read(next.file, 0, length, traffic))

  /** The window grows with what is read, so a query that stops early wastes little. */
  private def startWhatFits(): Unit = {
    val share = Budget / math.max(1, ofStages.size)
    val mostDownloads = math.min(FirstFiles + 2 * opened, MostFiles)
    def fits(next: UpcomingFile) = reservedBytes + mostBytesOf(next.readable.file) <= share
    while (downloads.size < mostDownloads && waiting.values.headOption.exists(fits)) {
      val (key, UpcomingFile(next, isReadFromStart)) = waiting.head
      waiting -= key
      reservedBytes += mostBytesOf(next.file)
      if (isReadFromStart && portionOf(next.file) != WholeFile) starts.expect(next)
      downloads(key) = pool.submit(fetchPortion(next))
    }
    starts.startWhatFits(share / 2)
  }

  private def fetchPortion(next: ReadableFile): Array[Byte] = portionOf(next.file) match {
    case WholeFile => next.source.read(next.file, 0, next.file.size.toInt, traffic)
    case EndOfFile => FileEnd.read(next, traffic)
    case OnlyAddress =>
      next.source.prepare(next.file)
      Array.emptyByteArray
  }

  /** An executor is not told when a stage ends. */
  private def endTask(): Unit = synchronized {
    runningTasks -= 1
    val tasksSoFar = tasks.size
    val closeIfIdle: Runnable = () => synchronized(if (tasks.size == tasksSoFar) close())
    if (runningTasks == 0 && downloads.isEmpty && starts.isEmpty) close()
    else if (runningTasks == 0) Background.timer.schedule(closeIfIdle, IdleSeconds, TimeUnit.SECONDS)
  }

  private def close(): Unit = {
    ofStages.remove(stage, this)
    downloads.values.foreach(_.cancel(false))
    downloads.clear()
    waiting.clear()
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
      ofStages.getOrElseUpdate(stage, new ReadAhead(stage)).open(task, readable, upcoming)
    }

  /** Notes that this thread has read half of a file of this size in one run. */
  private[filesystem] def noteMostlyRead(size: Long): Unit = ofThisStage.foreach(_.noteMostlyRead(size))

  /** The first bytes of a large file, if they are on their way. They are given only once. */
  private[filesystem] def takeStart(readable: ReadableFile): Option[Future[Array[Byte]]] =
    ofThisStage.flatMap(_.takeStart(readable))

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
