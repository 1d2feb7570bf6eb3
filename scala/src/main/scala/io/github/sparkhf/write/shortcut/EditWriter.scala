package io.github.sparkhf.write.shortcut

import java.util.concurrent.CompletableFuture

import scala.collection.mutable

import org.apache.spark.TaskContext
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
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.write.rewrite.FileEdit
import io.github.sparkhf.write.rewrite.Rewriter
import io.github.sparkhf.write.rewrite.Rewritten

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

  private val finishing = mutable.Queue.empty[Finishing]
  private val outcomes = Vector.newBuilder[(String, FileOutcome)]
  private var writtenFiles = 0L

  private var path: UTF8String = _
  private var edit: FileEdit = _
  private var nextRow = 0L

  Option(TaskContext.get()).foreach(context => traffic.cancelWhen(() => context.isInterrupted()))

  override def write(row: InternalRow): Unit = {
    if (row.getUTF8String(Path) != path) {
      endFile()
      path = row.getUTF8String(Path).copy()
      edit = job.rewriter.open(job.files(path.toString), traffic)
      nextRow = 0
    }
    if (hasRows) {
      val index = row.getLong(Index)
      require(index >= nextRow, "An edit has a row twice, or out of order")
      if (job.survivorsOf.nonEmpty) deleteRows(edit, nextRow, index)
      if (row.getBoolean(IsDeleted)) edit.delete(index) else if (hasValues) edit.update(index, valuesOf(row))
      nextRow = index + 1
    }
  }

  override def commit(): WriterCommitMessage = {
    endFile()
    while (finishing.nonEmpty) awaitOldest()
    TrafficMetrics.finishWrite(writtenFiles, traffic)
    FileOutcome.toMessage(outcomes.result())
  }

  override def currentMetricsValues(): Array[CustomTaskMetric] = TrafficMetrics.values(writtenFiles, traffic)

  override def abort(): Unit = close()

  override def close(): Unit = {
    traffic.cancel()
    Option(edit).foreach(_.close())
    edit = null
  }

  private def endFile(): Unit = if (edit != null) {
    val (file, ended, firstUnseen) = (job.files(path.toString), edit, nextRow)
    val outcome = finishers.submit {
      try finish(file, ended, firstUnseen)
      finally ended.close()
    }
    edit = null
    finishing.enqueue(Finishing(file, outcome))
    while (
      finishing.size > MaxFinishingFiles || finishing.size > 1 && finishing.map(_.file.size).sum > MaxFinishingBytes
    )
      awaitOldest()
  }

  private def finish(file: DataFile, ended: FileEdit, firstUnseen: Long): FileOutcome = {
    val footer = job.survivorsOf.map(Footer.read(_, file, TailBytes, traffic))
    for (known <- footer) deleteRows(ended, firstUnseen, known.rows)
    ended.finish() match {
      case Rewritten.Unchanged => FileOutcome.Kept(footer.fold(0L)(_.rows), footer.fold(0L)(_.uncompressedBytes))
      case _: Rewritten.Emptied => FileOutcome.Replaced(Nil)
      case replaced: Rewritten.Replaced => FileOutcome.Replaced(Seq(replaced.file))
    }
  }

  private def awaitOldest(): Unit = {
    val oldest = finishing.dequeue()
    val outcome = Background.await(oldest.outcome)
    outcomes += oldest.file.path -> outcome
    outcome match {
      case FileOutcome.Replaced(files) => writtenFiles += files.size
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
  private val MaxFinishingFiles = 16
  private val MaxFinishingBytes = 256L << 20

  private val finishers = new Background("edit", 64)

  private final case class Finishing(file: DataFile, outcome: CompletableFuture[FileOutcome])

  private def deleteRows(edit: FileEdit, from: Long, until: Long): Unit = {
    var row = from
    while (row < until) {
      edit.delete(row)
      row += 1
    }
  }
}
