package io.github.sparkhf.metrics

import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.metric.CustomSumMetric
import org.apache.spark.sql.connector.metric.CustomTaskMetric

import io.github.sparkhf.hub.http.Traffic

/** What reads and writes show in the SQL tab. Spark makes each metric again from its class name. */
object TrafficMetrics {
  def supported: Array[CustomMetric] = Array(new FilesMetric, new BytesMetric, new RequestsMetric, new RetriesMetric)

  def values(files: Long, traffic: Traffic): Array[CustomTaskMetric] =
    supported.zip(Seq(files, traffic.bytes.sum, traffic.requests.sum, traffic.retries.sum)).map {
      case (metric, count) =>
        new CustomTaskMetric {
          override def name: String = metric.name
          override def value: Long = count
        }
    }
}

sealed abstract class CountMetric(override val name: String, override val description: String) extends CustomSumMetric

final class FilesMetric extends CountMetric("hubFiles", "files")

final class BytesMetric extends CountMetric("hubBytes", "bytes transferred")

final class RequestsMetric extends CountMetric("hubRequests", "requests")

final class RetriesMetric extends CountMetric("hubRetries", "retries")
