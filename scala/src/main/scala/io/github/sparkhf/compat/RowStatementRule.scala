package io.github.sparkhf.compat

import org.apache.spark.sql.Row
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.plans.QueryPlan
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.execution.command.LeafRunnableCommand
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

import io.github.sparkhf.errors.StatementErrors

/**
 * Hands DELETE, UPDATE and MERGE to an [[EditableTable]]. Spark's own execution would read and shuffle every column of
 * the rows that change, would not say which columns it assigns, and could not start again after a concurrent append.
 */
private final class RowStatementRule extends Rule[LogicalPlan] {

  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case write: V2WriteCommand if editsRows(write) =>
      editable(RowStatement.targetOf(write)) match {
        case Some(target) => HuggingFaceEdit(RowStatement.nameOf(write), target.table.name)(target, Seq(write.query))
        case None => plan
      }
    // Spark leaves a DELETE of all rows as it is, and cannot run it once the cache stands in the table's place.
    case delete: DeleteFromTable if delete.table.isInstanceOf[InMemoryRelation] =>
      val named = Sessions.runningStatement(SparkSession.active).collect { case analyzed: DeleteFromTable => analyzed }
      named.flatMap(analyzed => editable(analyzed.table.collectLeaves().head)) match {
        case Some(target) => HuggingFaceEdit("DELETE", target.table.name)(target, Nil)
        case None => plan
      }
    case _ => plan
  }

  private def editable(table: LogicalPlan): Option[DataSourceV2Relation] = table match {
    case relation: DataSourceV2Relation if relation.table.isInstanceOf[EditableTable] => Some(relation)
    case _ => None
  }

  /** A MERGE that only inserts comes as an append. No other append reads the very columns that it writes to. */
  private def editsRows(write: V2WriteCommand): Boolean =
    write.isInstanceOf[RowLevelWrite] ||
      write.query.collectLeaves().exists(_.output.exists(write.table.outputSet.contains))
}

/**
 * @param shown
 *   Spark's query of the statement, for EXPLAIN
 */
private final case class HuggingFaceEdit(statement: String, table: String)(
    target: DataSourceV2Relation,
    shown: Seq[LogicalPlan]
) extends LeafRunnableCommand {

  override def innerChildren: Seq[QueryPlan[_]] = shown

  override def otherCopyArgs: Seq[AnyRef] = Seq(target, shown)

  override def run(session: SparkSession): Seq[Row] = {
    val edited = target.table.asInstanceOf[EditableTable]
    // The optimized query has its scans already, so its columns could not be narrowed.
    Sessions.runningStatement(session) match {
      case Some(write: V2WriteCommand) if RowStatement.targetOf(write).output == target.output =>
        edited.edit(RowStatement(session, write))
      case Some(delete: DeleteFromTable) if delete.condition == Literal.TrueLiteral => edited.truncateTable()
      case _ => throw StatementErrors.notOnItsOwn(statement, table)
    }
    CachedTables.refresh(session, target)
    Nil
  }
}
