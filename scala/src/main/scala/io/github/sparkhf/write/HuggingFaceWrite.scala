package io.github.sparkhf.write

import org.apache.spark.sql.connector.distributions.Distribution
import org.apache.spark.sql.connector.distributions.Distributions
import org.apache.spark.sql.connector.expressions.Expressions
import org.apache.spark.sql.connector.expressions.SortDirection
import org.apache.spark.sql.connector.expressions.SortOrder
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.write._

import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.task.HuggingFaceWriterFactory
import io.github.sparkhf.write.task.WrittenFile

/** A job as Spark runs it. Files have no path before the commit, so there is nothing to abort or to coordinate. */
private final class HuggingFaceWrite(
    subject: String,
    partitionBy: Seq[String],
    taskWriters: () => HuggingFaceWriterFactory,
    onWritten: Seq[WrittenFile] => Unit
) extends RequiresDistributionAndOrdering {

  /** @param way says why the files that the query reads are not reused, if it reads any */
  def this(job: WriteJob, way: Option[String]) =
    this(
      s"${job.target}; ${way.getOrElse("files written anew")}",
      job.partitionBy,
      () => job.taskWriters,
      job.commit(_, way)
    )

  override def description: String = s"HuggingFaceWrite($subject)"

  override def toString: String = description

  override def requiredDistribution: Distribution = Distributions.unspecified()

  override def requiredOrdering: Array[SortOrder] = partitionBy.toArray.map { name =>
    Expressions.sort(Expressions.column(s"`${name.replace("`", "``")}`"), SortDirection.ASCENDING)
  }

  override def supportedCustomMetrics: Array[CustomMetric] = TrafficMetrics.ofWrites

  override def toBatch: BatchWrite = new BatchWrite {
    // Finds a missing permission now: adaptive execution runs the query's shuffles before it asks for the writers.
    private val writers = taskWriters()

    override def createBatchWriterFactory(info: PhysicalWriteInfo): DataWriterFactory = writers

    override def useCommitCoordinator: Boolean = false

    override def commit(messages: Array[WriterCommitMessage]): Unit =
      onWritten(HuggingFaceWriterFactory.files(messages))

    override def abort(messages: Array[WriterCommitMessage]): Unit = ()
  }
}
