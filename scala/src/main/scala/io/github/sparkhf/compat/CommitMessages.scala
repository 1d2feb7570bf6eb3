package io.github.sparkhf.compat

import org.apache.spark.internal.io.FileCommitProtocol.TaskCommitMessage
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.execution.datasources.WriteTaskResult

/**
 * Carries text from a task to the driver in Spark's own classes. Under Spark Connect and `ADD JAR`, the class loader
 * that unpacks task results cannot see ours.
 */
object CommitMessages {
  def wrap(text: String): WriterCommitMessage = WriteTaskResult(new TaskCommitMessage(text), null)

  def unwrap(message: WriterCommitMessage): String = message.asInstanceOf[WriteTaskResult].commitMsg.obj.toString
}
