package io.github.sparkhf.metrics

import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.metric.CustomSumMetric
import org.apache.spark.sql.connector.metric.CustomTaskMetric

import io.github.sparkhf.compat.TaskMetrics
import io.github.sparkhf.hub.http.Traffic

/** What reads and writes show in the SQL tab. Spark makes each metric again from its class name. */
object TrafficMetrics {
  def supported: Array[CustomMetric] =
    Array(new FilesMetric, new BytesMetric, new RequestsMetric, new RetriesMetric, new CachedBytesMetric)

  /** A task may both read and write, and only their classes tell the two sets apart there. */
  def ofWrites: Array[CustomMetric] =
    Array(new WriteFilesMetric, new WriteBytesMetric, new WriteRequestsMetric, new WriteRetriesMetric)

  def values(files: Long, traffic: Traffic): Array[CustomTaskMetric] = ofCounts(
    counts(files, traffic) :+ traffic.cachedBytes.sum
  )

  /** The totals of several readers' values. */
  def sum(values: Seq[CustomTaskMetric]): Array[CustomTaskMetric] =
    ofCounts(supported.toSeq.map(metric => values.filter(_.name == metric.name).map(_.value).sum))

  private def ofCounts(counts: Seq[Long]): Array[CustomTaskMetric] =
    supported.zip(counts).map { case (metric, count) =>
      new CustomTaskMetric {
        override def name: String = metric.name
        override def value: Long = count
      }
    }

  /** Gives the running task's write its final figures. */
  def finishWrite(files: Long, traffic: Traffic): Unit =
    for ((metric, count) <- ofWrites.zip(counts(files, traffic))) TaskMetrics.set(metric, count)

  private def counts(files: Long, traffic: Traffic): Seq[Long] =
    Seq(files, traffic.bytes.sum, traffic.requests.sum, traffic.retries.sum)
}

sealed abstract class CountMetric(override val name: String, override val description: String) extends CustomSumMetric

sealed class FilesMetric extends CountMetric("hubFiles", "files")

sealed class BytesMetric extends CountMetric("hubBytes", "bytes transferred")

sealed class RequestsMetric extends CountMetric("hubRequests", "requests")

sealed class RetriesMetric extends CountMetric("hubRetries", "retries")

final class CachedBytesMetric extends CountMetric("hubCachedBytes", "bytes served from the cache")

final class WriteFilesMetric extends FilesMetric

final class WriteBytesMetric extends BytesMetric

final class WriteRequestsMetric extends RequestsMetric

final class WriteRetriesMetric extends RetriesMetric
