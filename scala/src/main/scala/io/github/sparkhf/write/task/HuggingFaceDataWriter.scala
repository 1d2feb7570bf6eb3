package io.github.sparkhf.write.task

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.write.DataWriter
import org.apache.spark.sql.connector.write.WriterCommitMessage

import io.github.sparkhf.common.Background
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.Upload
import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.store.TaskTraffic

/** Writes one task's rows into one file after another. A file's upload ends while the next file is encoded. */
private[write] final class HuggingFaceDataWriter(private var job: HuggingFaceWriterFactory)
    extends DataWriter[InternalRow] {
  import HuggingFaceDataWriter._

  private val traffic = new Traffic
  private var partitions = job.partitionFolders.tracker()
  private val finished = Vector.newBuilder[WrittenFile]
  private val finishing = new FinishingFiles[WrittenFile](finishers, MaxFinishingBytes)(finished += _)

  private var upload: Upload = _
  private var encoder: FileEncoder = _
  private var partition = ""
  private var rows = 0L
  private var files = 0L

  TaskTraffic.cancelWhenKilled(traffic)

  override def write(row: InternalRow): Unit = {
    if (partitions.changesAt(row)) {
      endFile()
      partition = partitions.folders
    }
    if (upload == null) {
      upload = job.uploader.start(traffic)
      encoder = job.encoding.open(upload)
      rows = 0
      files += 1
    }
    encoder.write(row)
    rows += 1
    if (rows >= job.limits.rows || encoder.size >= job.limits.bytes) endFile()
  }

  /** Ends the open file, and writes further rows as this job says. Gives the number of files so far. */
  def continueWith(next: HuggingFaceWriterFactory): Int = {
    endFile()
    job = next
    partitions = next.partitionFolders.tracker()
    partition = ""
    files.toInt
  }

  override def commit(): WriterCommitMessage = HuggingFaceWriterFactory.message(finish())

  /** Waits for all uploads, and gives the files in the order of their rows. */
  def finish(): Vector[WrittenFile] = {
    endFile()
    finishing.awaitAll()
    TrafficMetrics.finishWrite(files, traffic)
    finished.result()
  }

  override def currentMetricsValues(): Array[CustomTaskMetric] = TrafficMetrics.values(files, traffic)

  // What was stored has no path, so there is nothing to take back.
  override def abort(): Unit = close()

  override def close(): Unit = {
    traffic.cancel()
    Option(upload).foreach(_.close())
    upload = null
  }

  private def endFile(): Unit = if (upload != null) {
    val (ended, size, count, folders) = (upload, encoder.size, rows, partition)
    val encoded = encoder.finish()
    upload = null
    encoder = null
    finishing.add(size) {
      try WrittenFile(ended.finish(), count, encoded, folders)
      finally ended.close()
    }
  }
}

private object HuggingFaceDataWriter {
  private val MaxFinishingBytes = 32L << 20

  private val finishers = new Background("finish", 64)
}
