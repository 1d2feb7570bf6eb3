package io.github.sparkhf.exchange

import java.util.concurrent.atomic.AtomicInteger
import java.util.concurrent.atomic.AtomicLong

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.write._

import io.github.sparkhf.common.Json
import io.github.sparkhf.compat.Sessions
import io.github.sparkhf.errors.ExportErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.exchange.cache.ExportCache
import io.github.sparkhf.exchange.digest.PlanDigest
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.write.task.FileEncoding
import io.github.sparkhf.write.task.FileLimits
import io.github.sparkhf.write.task.HuggingFaceWriterFactory

/**
 * One call of `to_dataset`. Unless the cache has its rows, the client writes the view to [[ExportSink]].
 *
 * @param format
 *   all that decides the files' content besides the rows
 */
private[exchange] final class Export(
    spark: SparkSession,
    view: String,
    encoding: FileEncoding,
    format: String,
    cache: ExportCache,
    mayReuse: Boolean
) extends ExportSession
    with BatchWrite {

  private val key = currentKey()
  private val folder = cache.newFolder(key)
  private val tasksDone = new AtomicInteger
  private val rowsDone = new AtomicLong
  @volatile private var tasks = 0
  @volatile private var run = if (mayReuse) key.flatMap(cache.find) else None

  private val writers = run match {
    case Some(_) => None
    case None =>
      try Some(HuggingFaceWriterFactory(encoding, cache.store.open(folder), FileLimits(Export.FileBytes)))
      catch {
        case error: HuggingFaceException =>
          cache.store.discard(folder)
          throw error
      }
  }

  def progress: JsonNode = Json.obj("tasks" -> tasks, "done" -> tasksDone.get, "rows" -> rowsDone.get)

  /** Without `files` until the export is whole. */
  def result: JsonNode = run match {
    case None => Json.obj()
    case Some(whole) =>
      val files = whole.files.map(file => Json.obj("name" -> file.name, "size" -> file.size))
      Json.obj("run" -> whole.folder, "local" -> cache.store.localPath(whole.folder), "files" -> files)
  }

  override def read(name: String, offset: Long, length: Int): Array[Byte] = {
    val whole = run.get
    whole.source.read(whole.files.find(_.name == name).get, offset, length, new Traffic)
  }

  override def close(): Unit = {
    Sessions.dropView(spark, view)
    if (run.isEmpty) cache.store.discard(folder)
  }

  override def createBatchWriterFactory(info: PhysicalWriteInfo): DataWriterFactory = {
    tasks = info.numPartitions
    writers.get
  }

  override def useCommitCoordinator: Boolean = false

  override def onDataWriterCommit(message: WriterCommitMessage): Unit = {
    rowsDone.addAndGet(HuggingFaceWriterFactory.files(Array(message)).map(_.rows).sum)
    tasksDone.incrementAndGet()
  }

  override def commit(messages: Array[WriterCommitMessage]): Unit = {
    // If the source changed meanwhile, the rows may be of either state.
    val isReusable = key.isDefined && currentKey() == key
    run = cache.publish(folder, HuggingFaceWriterFactory.files(messages), isReusable)
    if (run.isEmpty) throw ExportErrors.filesRemoved(cache.store.name)
  }

  override def abort(messages: Array[WriterCommitMessage]): Unit = ()

  private def currentKey(): Option[String] = PlanDigest.of(spark.table(view), format)
}

private[exchange] object Export {
  private val FileBytes = 512L << 20
}
