package io.github.sparkhf.filesystem

import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit

import scala.collection.concurrent.TrieMap
import scala.collection.mutable

import org.apache.spark.TaskContext

import io.github.sparkhf.common.Background
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile

/**
 * Fetches the files that a stage will open next in this JVM, since each task opens its own one after another. A small
 * file is fetched whole, and a large one is only resolved.
 */
private[filesystem] final class ReadAhead private (stage: Int) {
  import ReadAhead._

  private val traffic = new Traffic
  private val tasks = mutable.Set.empty[Long]
  private val seen = mutable.Set.empty[Key]
  private val waiting = mutable.LinkedHashMap.empty[Key, ReadableFile]
  private val started = mutable.Map.empty[Key, CompletableFuture[Array[Byte]]]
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
      val key = keyOf(readable)
      opened += 1
      seen += key
      waiting -= key
      val download = started.remove(key)
      if (download.nonEmpty) heldBytes -= bytesToFetch(readable)
      for (file <- next if seen.add(keyOf(file))) waiting(keyOf(file)) = file
      startWhatFits()
      download.filter(_ => bytesToFetch(readable) > 0)
    }
  }

  /** The window grows with what is read, so a query that stops early wastes little. */
  private def startWhatFits(): Unit = {
    def fits(file: ReadableFile) = heldBytes + bytesToFetch(file) <= Budget / math.max(1, ofStages.size)
    while (
      started.size < math.min(FirstFiles + 2 * opened, MostFiles) && waiting.headOption.exists(next => fits(next._2))
    ) {
      val (key, next @ ReadableFile(source, file)) = waiting.head
      waiting -= key
      heldBytes += bytesToFetch(next)
      started(key) = pool.submit {
        if (bytesToFetch(next) > 0) source.read(file, 0, file.size.toInt, traffic)
        else {
          source.prepare(file)
          Array.emptyByteArray
        }
      }
    }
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

  private type Key = (String, DataFile)

  private val FirstFiles = 8
  private val IdleSeconds = 2L
  private val LargestWholeFile = 8L << 20
  private val Budget = math.min(Runtime.getRuntime.maxMemory / 16, 256L << 20)

  private val pool = new Background("read-ahead", 64)
  private val ofStages = TrieMap.empty[Int, ReadAhead]

  /** Notes that this thread opens the file. Gives its content, if that is on its way. */
  def open(caller: Caller, uri: String, readable: ReadableFile): Option[CompletableFuture[Array[Byte]]] =
    Option(TaskContext.get()).filter(_ => caller.role.readsListedFiles).flatMap { task =>
      val stage = task.stageId()
      ofStages.getOrElseUpdate(stage, new ReadAhead(stage)).open(task, readable, caller.upcoming(stage, uri))
    }

  private def keyOf(readable: ReadableFile): Key = (readable.source.id, readable.file)

  private def bytesToFetch(readable: ReadableFile): Long = {
    val largest = if (HubInputStream.isColumnar(readable.file)) HubInputStream.SmallFileBytes else LargestWholeFile
    if (readable.file.size <= largest) readable.file.size else 0
  }
}
