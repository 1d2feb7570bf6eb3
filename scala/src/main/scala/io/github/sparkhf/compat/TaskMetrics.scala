package io.github.sparkhf.compat

import org.apache.spark.TaskContext
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.execution.metric.CustomMetrics
import org.apache.spark.sql.execution.metric.SQLMetric

/** Spark last asks a writer for its metrics before the writer's commit, in which the last files are uploaded. */
object TaskMetrics {

  /** Sets a metric of the SQL tab from within the running task. */
  def set(metric: CustomMetric, value: Long): Unit = for (context <- Option(TaskContext.get())) {
    val metrics = context.taskMetrics()
    val accumulators = metrics.getClass.getMethod("accumulators").invoke(metrics).asInstanceOf[collection.Seq[Any]]
    accumulators.foreach {
      case shown: SQLMetric if shown.metricType == CustomMetrics.buildV2CustomMetricTypeName(metric) => shown.set(value)
      case _ =>
    }
  }
}
