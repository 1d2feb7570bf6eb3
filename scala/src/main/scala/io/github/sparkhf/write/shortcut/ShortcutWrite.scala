package io.github.sparkhf.write.shortcut

import org.apache.spark.SparkContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.write._

import io.github.sparkhf.compat.CommitMessages
import io.github.sparkhf.compat.SkippedRows

/** Stands for a shortcut in Spark's plan. The query below it gives no rows, and the shortcut runs as the commit. */
private[write] final class ShortcutWrite(context: SparkContext, target: String, shortcut: Shortcut) extends Write {
  override def description: String = s"HuggingFaceWrite($target; ${shortcut.way})"

  override def toString: String = description

  override def toBatch: BatchWrite = new BatchWrite {
    override def createBatchWriterFactory(info: PhysicalWriteInfo): DataWriterFactory = {
      SkippedRows.begin(context)
      new IdleWriters
    }

    override def useCommitCoordinator: Boolean = false

    override def commit(messages: Array[WriterCommitMessage]): Unit = {
      SkippedRows.end(context)
      shortcut.run()
    }

    override def abort(messages: Array[WriterCommitMessage]): Unit = SkippedRows.end(context)
  }
}

private final class IdleWriters extends DataWriterFactory {
  override def createWriter(partitionId: Int, taskId: Long): DataWriter[InternalRow] = new DataWriter[InternalRow] {
    override def write(row: InternalRow): Unit = ()

    override def commit(): WriterCommitMessage = CommitMessages.wrap("")

    override def abort(): Unit = ()

    override def close(): Unit = ()
  }
}
