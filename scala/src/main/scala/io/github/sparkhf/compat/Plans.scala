package io.github.sparkhf.compat

import scala.util.Try

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Looks into Spark's query plans. */
object Plans {

  /**
   * Whether the streaming query of this thread takes the column from a source. Yes, if no session is found to run it.
   */
  def streamMayRead(sessions: Seq[SparkSession], column: String): Boolean = {
    def call(target: AnyRef, method: String): AnyRef = target.getClass.getMethod(method).invoke(target)
    val id = sessions.head.sparkContext.getLocalProperty("sql.streaming.queryId")
    sessions.flatMap(_.streams.active).find(_.id.toString == id).forall { query =>
      Try(call(call(query, "streamingQuery"), "analyzedPlan").asInstanceOf[LogicalPlan]).toOption
        .forall(_.collectLeaves().exists(leaf => leaf.isStreaming && leaf.output.exists(_.name == column)))
    }
  }
}
