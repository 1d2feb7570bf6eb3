package io.github.sparkhf.compat

import org.apache.spark.SparkContext
import org.apache.spark.TaskContext
import org.apache.spark.sql.execution.SQLExecution

/**
 * Lets a write that needs none of its query's rows tell the scan below it to give none. Spark runs that query whatever
 * the write is, and before 3.5 it has planned the query of CREATE TABLE by the time that it builds the write.
 */
object SkippedRows {
  private val Key = "spark.huggingface.executionWithoutRows"

  /** For the jobs that this thread starts for its running statement, and for no other statement's. */
  def begin(context: SparkContext): Unit =
    context.setLocalProperty(Key, context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))

  def end(context: SparkContext): Unit = context.setLocalProperty(Key, null)

  def inThisTask: Boolean = Option(TaskContext.get()).exists { task =>
    Option(task.getLocalProperty(Key)).contains(task.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))
  }
}
