package io.github.sparkhf.write

import java.util.UUID
import java.util.concurrent.ConcurrentHashMap
import java.util.{Map => JavaMap}

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SaveMode
import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.connector.catalog.TableProvider
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.write.commit.WriteReport
import io.github.sparkhf.write.plan.RowOrigin
import io.github.sparkhf.write.plan.WriteMode
import io.github.sparkhf.write.plan.WriteRequest

/**
 * `DataFrameWriter.save`. Spark gives all four save modes only to the older source API, so the mode is settled here and
 * the rows then go through [[PreparedWriteProvider]]. That is given a handle and none of the user's options.
 */
object SaveCommand {
  private[write] val Handle = "job"
  private[write] val running = new ConcurrentHashMap[String, WriteJob]()

  def run(data: DataFrame, saveMode: SaveMode, values: Map[String, String]): Unit = {
    val options = WriteOptions(values)
    // As with Spark's own files, the session's setting concerns only writes that name partitions.
    def isDynamic = options.dynamicOverwrite.getOrElse {
      options.partitionBy.nonEmpty &&
      data.sparkSession.conf.get("spark.sql.sources.partitionOverwriteMode").equalsIgnoreCase("dynamic")
    }
    val mode = saveMode match {
      case SaveMode.Append => WriteMode.Append
      case SaveMode.Overwrite => if (isDynamic) WriteMode.OverwritePartitions else WriteMode.Overwrite
      case SaveMode.ErrorIfExists => WriteMode.ErrorIfExists
      case SaveMode.Ignore => WriteMode.Ignore
    }
    val job = WriteJob.plan(WriteRequest(options, data.schema, mode), RowOrigin(Some(WriteQuery.of(data))))
    if (job.isSettled) WriteReport.skipped(job.target) else execute(job, data)
  }

  private[write] def execute(job: WriteJob, data: DataFrame): Unit = {
    val handle = UUID.randomUUID().toString
    running.put(handle, job)
    val writer = data.write.format(classOf[PreparedWriteProvider].getName).option(Handle, handle).mode(SaveMode.Append)
    try HuggingFaceException.unwrapping(writer.save())
    finally running.remove(handle)
  }
}

/** Runs a job that [[SaveCommand]] has prepared. Public only so that Spark can make one. */
final class PreparedWriteProvider extends TableProvider {
  override def supportsExternalMetadata: Boolean = true

  override def inferSchema(options: CaseInsensitiveStringMap): StructType = job(options).request.schema

  override def getTable(rows: StructType, partitions: Array[Transform], options: JavaMap[String, String]): Table =
    new SinkTable(job(options).target, rows, new HuggingFaceWrite(job(options)))

  private def job(options: JavaMap[String, String]): WriteJob = SaveCommand.running.get(options.get(SaveCommand.Handle))
}
