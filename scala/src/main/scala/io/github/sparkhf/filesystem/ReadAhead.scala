package io.github.sparkhf.filesystem

import java.util.concurrent.CompletableFuture
import java.util.concurrent.Future
import java.util.concurrent.TimeUnit

import scala.collection.concurrent.TrieMap
import scala.collection.mutable

import org.apache.spark.TaskContext

import io.github.sparkhf.common.Background
import io.github.sparkhf.filesystem.ReadableFile.Key
import io.github.sparkhf.hub.http.Traffic

/**
 * Fetches the files that a stage will open next in this JVM, since each task opens its own one after another. A small
 * file is fetched whole. A large one is resolved, and its end and its start are fetched where that pays.
 */
private[filesystem] final class ReadAhead private (stage: Int) {
  import ReadAhead._

  private val traffic = new Traffic
  private val tasks = mutable.Set.empty[Long]
  private val seen = mutable.Set.empty[Key]
  private val waiting = mutable.LinkedHashMap.empty[Key, ReadableFile]
  private val started = mutable.Map.empty[Key, CompletableFuture[Array[Byte]]]
  private val starts = new FileStarts(fetchStart)
  private var heldBytes = 0L
  private var opened, runningTasks = 0

  private def open(task: TaskContext, readable: ReadableFile, upcoming: => Seq[ReadableFile]) = {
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
      val download = started.remove(key)
      if (download.nonEmpty) heldBytes -= bytesToFetch(readable)
      for (file <- next if seen.add(file.key)) waiting(file.key) = file
      startWhatFits()
      download.filter(_ => bytesToFetch(readable) > 0)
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
    def fits(file: ReadableFile) = heldBytes + bytesToFetch(file) <= share
    while (
      started.size < math.min(FirstFiles + 2 * opened, MostFiles) && waiting.headOption.exists(next => fits(next._2))
    ) {
      val (key, next @ ReadableFile(source, file)) = waiting.head
      waiting -= key
      heldBytes += bytesToFetch(next)
      if (bytesToFetch(next) < file.size) starts.expect(next)
      started(key) = pool.submit {
        if (bytesToFetch(next) == 0) {
          source.prepare(file)
          Array.emptyByteArray
        } else if (bytesToFetch(next) == file.size) source.read(file, 0, file.size.toInt, traffic)
        else FileEnd.read(next, traffic)
      }
    }
    starts.startWhatFits(share / 2)
  }

  /** An executor is not told when a stage ends. */
  private def endTask(): Unit = synchronized {
    runningTasks -= 1
    val tasksSoFar = tasks.size
    val closeIfIdle: Runnable = () => synchronized(if (tasks.size == tasksSoFar) close())
    if (runningTasks == 0 && started.isEmpty) ofStages.remove(stage, this)
    else if (runningTasks == 0) Background.timer.schedule(closeIfIdle, IdleSeconds, TimeUnit.SECONDS)
  }

  private def close(): Unit = {
    ofStages.remove(stage, this)
    started.values.foreach(_.cancel(false))
    started.clear()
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
  def open(caller: Caller, uri: String, readable: ReadableFile): Option[CompletableFuture[Array[Byte]]] =
    Option(TaskContext.get()).filter(_ => caller.role.readsListedFiles).flatMap { task =>
      val stage = task.stageId()
      ofStages.getOrElseUpdate(stage, new ReadAhead(stage)).open(task, readable, caller.upcoming(stage, uri))
    }

  /** Notes that this thread has read half of a file of this size in one run. */
  private[filesystem] def noteMostlyRead(size: Long): Unit = ofThisStage.foreach(_.noteMostlyRead(size))

  /** The first bytes of a large file, if they are on their way. They are given only once. */
  private[filesystem] def takeStart(readable: ReadableFile): Option[Future[Array[Byte]]] =
    ofThisStage.flatMap(_.takeStart(readable))

  private def ofThisStage: Option[ReadAhead] = Option(TaskContext.get()).flatMap(task => ofStages.get(task.stageId()))

  /** At most this many. */
  private def bytesToFetch(readable: ReadableFile): Long = {
    val size = readable.file.size
    if (HubInputStream.isColumnar(readable.file)) math.min(size, FileEnd.MostBytes.toLong)
    else if (size <= LargestWholeFile) size
    else 0
  }
}
