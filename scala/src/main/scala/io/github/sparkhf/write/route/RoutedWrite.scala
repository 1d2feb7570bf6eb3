package io.github.sparkhf.write.route

import org.apache.spark.sql.connector.distributions.Distribution
import org.apache.spark.sql.connector.distributions.Distributions
import org.apache.spark.sql.connector.expressions.Expression
import org.apache.spark.sql.connector.expressions.Expressions
import org.apache.spark.sql.connector.expressions.SortDirection
import org.apache.spark.sql.connector.expressions.SortOrder
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.write._

import io.github.sparkhf.metrics.TrafficMetrics

/**
 * A routed job as Spark runs it. Spark sorts each task's rows by route, on disk if it must, so that a task has one file
 * open at a time. Configs come in hundreds, so their rows are first brought together: otherwise every task would write
 * a small file for each.
 */
private final class RoutedWrite(job: RoutedJob, sortColumns: Seq[String]) extends RequiresDistributionAndOrdering {

  override def description: String = s"HuggingFaceWrite(${job.target})"

  override def toString: String = description

  override def requiredDistribution: Distribution =
    if (job.hasManyRoutes) Distributions.clustered(Array[Expression](Expressions.column(RoutedRows.Key)))
    else Distributions.unspecified()

  /** Lets adaptive execution share a large split among tasks. */
  override def distributionStrictlyRequired: Boolean = false

  override def requiredOrdering: Array[SortOrder] =
    sortColumns.toArray.map(name => Expressions.sort(Expressions.column(name), SortDirection.ASCENDING))

  override def supportedCustomMetrics: Array[CustomMetric] = TrafficMetrics.ofWrites

  override def toBatch: BatchWrite = new BatchWrite {
    private val writers = job.taskWriters

    override def createBatchWriterFactory(info: PhysicalWriteInfo): DataWriterFactory = writers

    override def useCommitCoordinator: Boolean = false

    override def commit(messages: Array[WriterCommitMessage]): Unit = job.commit(writers.files(messages))

    override def abort(messages: Array[WriterCommitMessage]): Unit = ()
  }
}
