package io.github.sparkhf.write.task

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.write.DataWriter
import org.apache.spark.sql.connector.write.DataWriterFactory
import org.apache.spark.sql.connector.write.WriterCommitMessage

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.CommitMessages
import io.github.sparkhf.hub.upload.Uploader

/** A file ends when it reaches either. */
final case class FileLimits(bytes: Long, rows: Long = Long.MaxValue)

/** The first phase of a write: tasks encode and store files, and tell the driver of them. Travels to executors. */
final case class HuggingFaceWriterFactory(
    encoding: FileEncoding,
    uploader: Uploader,
    limits: FileLimits,
    partitionFolders: PartitionFolders = PartitionFolders.Unpartitioned
) extends DataWriterFactory {

  override def createWriter(partitionId: Int, taskId: Long): DataWriter[InternalRow] = new HuggingFaceDataWriter(this)
}

object HuggingFaceWriterFactory {

  /** The files that the tasks reported, in the order of their rows. A task that failed reported none. */
  def files(messages: Array[WriterCommitMessage]): Vector[WrittenFile] =
    messages.toVector.filter(_ != null).flatMap { message =>
      Json.parse(CommitMessages.unwrap(message)).items.map(WrittenFile.fromJson)
    }

  private[task] def message(files: Seq[WrittenFile]): WriterCommitMessage =
    CommitMessages.wrap(Json.array(files.map(_.toJson)).toString)
}
