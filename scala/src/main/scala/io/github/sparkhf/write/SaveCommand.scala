package io.github.sparkhf.write

import java.util.Collections

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.Row
import org.apache.spark.sql.SaveMode

import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.write.commit.WriteReport
import io.github.sparkhf.write.job.PreparedWrite
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.plan.RowOrigin
import io.github.sparkhf.write.plan.WriteMode
import io.github.sparkhf.write.plan.WriteRequest
import io.github.sparkhf.write.route.RoutedJob
import io.github.sparkhf.write.shortcut.ShortcutWrite
import io.github.sparkhf.write.shortcut.Shortcuts

/**
 * `DataFrameWriter.save`. Spark gives all four save modes only to the older source API, so the mode is settled here and
 * the rows then go through [[PreparedWrite]].
 */
object SaveCommand {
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
    if (options.isRouted) RoutedJob.plan(data, options, mode).foreach(executeRouted)
    else {
      val query = WriteQuery.of(data)
      val job = WriteJob.plan(WriteRequest(options, data.schema, mode), RowOrigin(Some(query)))
      if (job.isSettled) WriteReport.skipped(job.target) else takeBestWay(job, data, query)
    }
  }

  private def takeBestWay(job: WriteJob, data: DataFrame, query: WriteQuery): Unit =
    Shortcuts.find(job, Some(query)) match {
      case Right(shortcut) =>
        val spark = data.sparkSession
        val write = new ShortcutWrite(spark.sparkContext, job.target, shortcut)
        PreparedWrite.run(job.target, write, spark.createDataFrame(Collections.emptyList[Row](), data.schema))
      case Left(way) => execute(job, data, way)
    }

  private[write] def executeRouted(job: RoutedJob): Unit = PreparedWrite.run(job.target, job.write, job.taskRows)

  private[write] def execute(job: WriteJob, data: DataFrame, way: Option[String] = None): Unit =
    PreparedWrite.run(job.target, new HuggingFaceWrite(job, way), data)
}
