package io.github.sparkhf.write

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.streaming.OutputMode

import io.github.sparkhf.common.Json
import io.github.sparkhf.compat.BatchSink
import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.plan.RowOrigin
import io.github.sparkhf.write.plan.WriteMode
import io.github.sparkhf.write.plan.WriteRequest
import io.github.sparkhf.write.route.RoutedJob

/**
 * `writeStream`: each batch is an ordinary write that leaves a receipt, by which a replay is known. It is a sink of the
 * older API, since Spark tells only those the columns of `partitionBy`.
 */
final class StreamSink(values: Map[String, String], partitionBy: Seq[String], outputMode: OutputMode)
    extends BatchSink {
  private val mode =
    if (outputMode == OutputMode.Append) WriteMode.Append
    else if (outputMode == OutputMode.Complete) WriteMode.Overwrite
    else throw WriteErrors.updatingStream()

  private val options = WriteOptions(
    if (partitionBy.isEmpty) values else values + (WriteOptions.PartitionColumns -> Json.array(partitionBy).toString)
  )

  if (options.writeId.isDefined || options.createPullRequest)
    throw WriteErrors.streamWithWriteId()
  if (options.isRouted && mode == WriteMode.Overwrite) throw RouteErrors.completeStream()

  override def toString: String = "HuggingFaceSink"

  override protected def write(query: String, batch: Long, rows: DataFrame, plan: WriteQuery): Boolean =
    if (options.isRouted) {
      val job = RoutedJob.plan(rows, options, mode, Some(query -> batch), Some(plan))
      job.foreach(SaveCommand.executeRouted)
      job.isDefined
    } else {
      val job = WriteJob.plan(WriteRequest(options, rows.schema, mode, Some(query -> batch)), RowOrigin(Some(plan)))
      if (!job.isSettled) SaveCommand.execute(job, rows)
      !job.isSettled
    }
}
