package io.github.sparkhf.write.shortcut

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.write.DataWriter
import org.apache.spark.sql.connector.write.DataWriterFactory
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.Rows
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.EditLog
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.RowSpan
import io.github.sparkhf.store.TaskTraffic
import io.github.sparkhf.write.rewrite.FileEdit
import io.github.sparkhf.write.rewrite.Rewriter
import io.github.sparkhf.write.rewrite.Rewritten
import io.github.sparkhf.write.task.FinishingFiles

/**
 * Travels to executors.
 *
 * @param files
 *   by their paths
 * @param schema
 *   of the [[RowEdits]], or of paths alone if only columns change
 * @param survivorsOf
 *   the source of the files, if the rows are those that stay
 */
private final case class EditWriterFactory(
    rewriter: Rewriter,
    files: Map[String, DataFile],
    schema: StructType,
    survivorsOf: Option[FileSource]
) extends DataWriterFactory {
  override def createWriter(partitionId: Int, taskId: Long): DataWriter[InternalRow] = new EditWriter(this)
}

/** Hands one task's row edits to the rewriter, file by file. A file is rewritten while the next one's rows arrive. */
private final class EditWriter(job: EditWriterFactory) extends DataWriter[InternalRow] {
  import EditWriter._

  private val traffic = new Traffic
  private val hasRows = job.schema.size >= FirstValue
  private val hasValues = job.schema.size > FirstValue
  private lazy val valuesOf = Rows.picking(job.schema, FirstValue until job.schema.size)

  private val finishing = new FinishingFiles[(String, FileOutcome)](finishers, MaxFinishingBytes)(record)
  private val outcomes = Vector.newBuilder[(String, FileOutcome)]
  private var writtenFiles = 0L

  private var path: UTF8String = _
  private var current: NotedEdit = _

  TaskTraffic.cancelWhenKilled(traffic)

  override def write(row: InternalRow): Unit = {
    if (row.getUTF8String(Path) != path) {
      endFile()
      path = row.getUTF8String(Path).copy()
      val file = job.files(path.toString)
      current = new NotedEdit(file, job.rewriter.open(file, traffic))
    }
    if (hasRows) {
      val index = row.getLong(Index)
      require(index >= current.nextRow, "An edit has a row twice, or out of order")
      if (job.survivorsOf.nonEmpty) current.delete(current.nextRow, index)
      if (row.getBoolean(IsDeleted)) current.delete(index, index + 1)
      else if (hasValues) current.edit.update(index, valuesOf(row))
      current.nextRow = index + 1
    }
  }

  override def commit(): WriterCommitMessage = {
    endFile()
    finishing.awaitAll()
    TrafficMetrics.finishWrite(writtenFiles, traffic)
    FileOutcome.toMessage(outcomes.result())
  }

  override def currentMetricsValues(): Array[CustomTaskMetric] = TrafficMetrics.values(writtenFiles, traffic)

  override def abort(): Unit = close()

  override def close(): Unit = {
    traffic.cancel()
    Option(current).foreach(_.edit.close())
    current = null
  }

  private def endFile(): Unit = if (current != null) {
    val ended = current
    current = null
    finishing.add(ended.file.size) {
      try ended.file.path -> finish(ended)
      finally ended.edit.close()
    }
  }

  private def finish(ended: NotedEdit): FileOutcome = {
    val footer = job.survivorsOf.map(Footer.read(_, ended.file, TailBytes, traffic))
    for (known <- footer) ended.delete(ended.nextRow, known.rows)
    ended.edit.finish() match {
      case Rewritten.Unchanged => FileOutcome.Kept(footer.fold(0L)(_.rows), footer.fold(0L)(_.uncompressedBytes))
      case Rewritten.Emptied(rowsBefore) => FileOutcome.Replaced(Nil, Seq(rowsBefore))
      case Rewritten.Replaced(file, rowsBefore) => FileOutcome.Replaced(Seq(file), Seq(rowsBefore), ended.deletedRows)
    }
  }

  private def record(finished: (String, FileOutcome)): Unit = {
    val (_, outcome) = finished
    outcomes += finished
    outcome match {
      case replaced: FileOutcome.Replaced => writtenFiles += replaced.files.size
      case _: FileOutcome.Kept =>
    }
  }
}

private object EditWriter {

  // The positions of the columns of row edits.
  private val Path = 0
  private val Index = 1
  private val IsDeleted = 2
  val FirstValue: Int = 3

  private val TailBytes = 64L << 10

  /** A file may take about its size in memory while it is rewritten, and each core runs a task. */
  private val MaxFinishingBytes =
    math.min(256L << 20, Runtime.getRuntime.maxMemory / (4L * Runtime.getRuntime.availableProcessors))

  private val finishers = new Background("edit", 64)
}

/** The edit of one file, which also notes the deleted rows for streams, as long as the log of edits would keep them. */
private final class NotedEdit(val file: DataFile, val edit: FileEdit) {
  private val spans = mutable.ArrayBuffer.empty[RowSpan]

  /** The first row that no row edit has reached. */
  var nextRow: Long = 0

  def delete(from: Long, until: Long): Unit = if (from < until) {
    var row = from
    while (row < until) {
      edit.delete(row)
      row += 1
    }
    if (spans.nonEmpty && spans.last.end == from) spans(spans.size - 1) = RowSpan(spans.last.start, until)
    else if (spans.size <= EditLog.MaxDeletedSpans) spans += RowSpan(from, until)
  }

  def deletedRows: Seq[RowSpan] = if (spans.size > EditLog.MaxDeletedSpans) Nil else spans.toVector
}
