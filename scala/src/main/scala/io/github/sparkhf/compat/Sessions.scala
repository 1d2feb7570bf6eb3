package io.github.sparkhf.compat

import java.nio.file.Path
import java.nio.file.Paths

import scala.concurrent.Await
import scala.concurrent.duration.Duration

import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod
import org.apache.spark.SparkFiles
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.LogicalRDD
import org.apache.spark.sql.execution.SQLExecution

import io.github.sparkhf.errors.HuggingFaceException

object Sessions {

  /** With adaptive execution, this runs the query's shuffles. */
  def rows(data: DataFrame): RDD[InternalRow] = data.queryExecution.toRdd

  /** Spark 4 has moved `Dataset.ofRows`, and the session that it takes, to a package of their own. */
  def frame(spark: SparkSession, plan: LogicalPlan): DataFrame = {
    val datasets = spark.emptyDataFrame.getClass
    val ofRows = datasets.getMethods.find(method => method.getName == "ofRows" && method.getParameterCount == 2).get
    ofRows.invoke(null, spark, plan).asInstanceOf[DataFrame]
  }

  /** The analyzed plan of the statement that this thread is running. */
  private[compat] def runningStatement(spark: SparkSession): Option[LogicalPlan] = for {
    id <- Option(spark.sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))
    execution <- Option(SQLExecution.getQueryExecution(id.toLong))
  } yield execution.analyzed

  /** For several jobs that must see the same rows. If an executor loses some, a job fails rather than make them anew. */
  def computedOnce[A](data: DataFrame)(work: DataFrame => A): A = {
    val kept = HuggingFaceException.unwrapping(data.localCheckpoint())
    try work(kept)
    finally kept.queryExecution.analyzed.collect { case leaf: LogicalRDD => leaf.rdd }.foreach(release)
  }

  /** `unpersist` would warn the user that a checkpoint, which they never made, cannot be computed again. */
  private def release(rows: RDD[InternalRow]): Unit =
    invokeMethod(rows.sparkContext, "unpersistRDD", Int.box(rows.id), Boolean.box(false))

  /** Jobs that the work starts see the session's SQL settings, as those of an action do. */
  def withSettings[A](data: DataFrame)(work: => A): A =
    SQLExecution.withSQLConfPropagated(data.queryExecution.sparkSession)(work)

  /** For work on a thread of our own, which has no session otherwise. */
  def asActive[A](spark: SparkSession)(work: => A): A = {
    SparkSession.setActiveSession(spark)
    try work
    finally SparkSession.clearActiveSession()
  }

  /** The public `dropTempView` would also uncache the view's DataFrame. */
  def dropView(spark: SparkSession, name: String): Unit = spark.sessionState.catalog.dropTempView(name)

  /** A folder on the driver that Spark removes when it stops. */
  def scratchFolder: Path = Paths.get(SparkFiles.getRootDirectory())
}

/** Starts a job on one partition. It takes its group, pool and jars from the calling thread. */
final class PartitionJob(rows: RDD[InternalRow], partition: Int, task: Iterator[InternalRow] => String) {
  @volatile private var answer: String = _

  private val action =
    rows.sparkContext.submitJob(rows, task, Seq(partition), (_: Int, text: String) => answer = text, answer)

  def result(): String = Await.result(action, Duration.Inf)

  def cancel(): Unit = if (!action.isCompleted) action.cancel()
}
