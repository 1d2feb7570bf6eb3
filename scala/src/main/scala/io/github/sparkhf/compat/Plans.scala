package io.github.sparkhf.compat

import scala.util.Try

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Works on Spark's query plans by reflection, where their classes differ between versions. */
object Plans {

  /** A copy of the node with one of its constructor's arguments replaced. */
  private[compat] def withArgument(node: LogicalPlan, old: AnyRef, replacement: AnyRef): LogicalPlan = {
    val arguments = node.productIterator.map(_.asInstanceOf[AnyRef])
    node.makeCopy(arguments.map(argument => if (argument eq old) replacement else argument).toArray)
  }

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
