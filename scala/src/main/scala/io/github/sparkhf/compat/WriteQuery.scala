package io.github.sparkhf.compat

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.LeftExistence
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.execution.ExternalRDD
import org.apache.spark.sql.execution.LogicalRDD
import org.apache.spark.sql.execution.command.ExplainCommand
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

/** The analyzed query whose rows a write stores, by whichever route the write came. */
final class WriteQuery private (val session: SparkSession, val plan: LogicalPlan) {

  def columnNames: Seq[String] = plan.output.map(_.name)

  /** The same query with only these of its columns. */
  def withColumnsAt(positions: Seq[Int]): WriteQuery =
    new WriteQuery(session, Project(positions.map(plan.output), plan))

  /** Every table that the query reads. */
  def tables: Seq[Table] = plan.collectWithSubqueries(WriteQuery.table)

  /** The tables that rows come from, without those that only decide which rows are kept. */
  def rowTables: Seq[Table] = {
    def under(node: LogicalPlan): Seq[Table] = node match {
      case join: Join if LeftExistence.unapply(join.joinType).isDefined => under(join.left)
      case except: Except => under(except.left)
      case _ => WriteQuery.table.lift(node).toSeq ++ node.children.flatMap(under)
    }
    under(plan)
  }

  /** Whether some rows come from a checkpoint, an RDD or local data, so that the plan cannot say what they were. */
  def hasCutLineage: Boolean = plan.collectWithSubqueries {
    case leaf @ (_: LogicalRDD | _: ExternalRDD[_] | _: LocalRelation) if !leaf.isStreaming => leaf
  }.nonEmpty

  def hasUnion: Boolean = plan.find(_.isInstanceOf[Union]).nonEmpty

  def hasCheckpoint: Boolean = plan.collectLeaves().exists {
    case leaf: LogicalRDD => leaf.rdd.isCheckpointed
    case _ => false
  }
}

object WriteQuery {
  def of(rows: DataFrame): WriteQuery = new WriteQuery(rows.sparkSession, rows.queryExecution.analyzed)

  /** The query of the statement that this thread is running. Spark does not show it to a table's write builder. */
  def running(): Option[WriteQuery] = {
    val session = SparkSession.active
    Sessions.runningStatement(session).flatMap(queryOf(session, _)).map(new WriteQuery(session, _))
  }

  /** Whether the statement that this thread is running is EXPLAIN. */
  def isExplained: Boolean = Sessions.runningStatement(SparkSession.active).exists(_.isInstanceOf[ExplainCommand])

  private def queryOf(session: SparkSession, statement: LogicalPlan): Option[LogicalPlan] = statement match {
    case explain: ExplainCommand => queryOf(session, session.sessionState.executePlan(explain.logicalPlan).analyzed)
    case _ =>
      statement.collectFirst {
        case write: V2WriteCommand => write.query
        case create: CreateTableAsSelect => create.query
        case replace: ReplaceTableAsSelect => replace.query
      }
  }

  private val table: PartialFunction[LogicalPlan, Table] = {
    case relation: DataSourceV2Relation => relation.table
    case scan: DataSourceV2ScanRelation => scan.relation.table
  }
}
