package io.github.sparkhf.compat

import org.apache.spark.sql.Row
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.analysis.ResolvedTable
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.plans.QueryPlan
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.connector.catalog.CatalogPlugin
import org.apache.spark.sql.connector.catalog.Identifier
import org.apache.spark.sql.execution.command.LeafRunnableCommand
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

import io.github.sparkhf.errors.StatementErrors

/** Puts a command of ours in the place of each statement that changes an [[EditableTable]]. */
private final class EditRule extends Rule[LogicalPlan] {

  override def apply(plan: LogicalPlan): LogicalPlan = {
    val edit = plan match {
      case write: V2WriteCommand if editsRows(write) => rowEdit(write)
      case _: DeleteFromTable => deleteOfAllRows()
      case alter: AlterTableCommand => columnEdit(alter)
      case _ => None
    }
    edit.getOrElse(plan)
  }

  /** A MERGE that only inserts comes as an append. No other append reads the very columns that it writes to. */
  private def editsRows(write: V2WriteCommand): Boolean =
    write.isInstanceOf[RowLevelWrite] ||
      write.query.collectLeaves().exists(_.output.exists(write.table.outputSet.contains))

  /**
   * Spark's own execution would read and shuffle every column of the rows that change, would not say which columns it
   * assigns, and could not start again after a concurrent append.
   */
  private def rowEdit(write: V2WriteCommand): Option[LogicalPlan] =
    editable(RowStatement.targetOf(write)).map { case (relation, table) =>
      val statement = RowStatement.nameOf(write)
      def run(session: SparkSession): Unit = Sessions.runningStatement(session) match {
        // The optimized query has its scans already, so its columns could not be narrowed.
        case Some(analyzed: V2WriteCommand) if RowStatement.targetOf(analyzed).outputSet == relation.outputSet =>
          if (TableChanges.ignoresEvolutionIn(analyzed)) throw StatementErrors.schemaEvolution(table.name)
          val rows = RowStatement(session, analyzed)
          if (statement == "MERGE" && TableChanges.hidesEvolutionIn(analyzed) && rows.columnsLeftOutOfStar.nonEmpty)
            throw StatementErrors.mayWantEvolution(table.name, rows.columnsLeftOutOfStar)
          table.edit(rows)
        case _ => throw StatementErrors.notOnItsOwn(statement, table.name)
      }
      HuggingFaceEdit(statement, nameOf(relation.catalog.get, relation.identifier.get))(Seq(write.query), run)
    }

  /** Spark would truncate the table, which fails beside a concurrent append, and on a cached table. */
  private def deleteOfAllRows(): Option[LogicalPlan] = Sessions.runningStatement(SparkSession.active) match {
    case Some(delete: DeleteFromTable) if delete.condition == Literal.TrueLiteral =>
      delete.table.find(!_.isInstanceOf[SubqueryAlias]).flatMap(editable).map { case (relation, table) =>
        HuggingFaceEdit("DELETE", nameOf(relation.catalog.get, relation.identifier.get))(
          Nil,
          _ => table.deleteAllRows()
        )
      }
    case _ => None
  }

  /** Spark would report each of our errors, even a refused token, as an unsupported change with a stack trace. */
  private def columnEdit(alter: AlterTableCommand): Option[LogicalPlan] = alter.table match {
    case found: ResolvedTable if found.table.isInstanceOf[EditableTable] =>
      val name = nameOf(found.catalog, found.identifier)
      Some(
        HuggingFaceEdit("ALTER TABLE", name)(Nil, _ => found.catalog.alterTable(found.identifier, alter.changes: _*))
      )
    case _ => None
  }

  private def editable(plan: LogicalPlan): Option[(DataSourceV2Relation, EditableTable)] = plan match {
    case relation: DataSourceV2Relation if relation.table.isInstanceOf[EditableTable] =>
      Some(relation -> relation.table.asInstanceOf[EditableTable])
    case _ => None
  }

  private def nameOf(catalog: CatalogPlugin, table: Identifier): String =
    (catalog.name +: table.namespace :+ table.name).map(part => s"`${part.replace("`", "``")}`").mkString(".")
}

/**
 * @param table
 *   its name in SQL
 * @param shown
 *   Spark's query of the statement, for EXPLAIN
 */
private final case class HuggingFaceEdit(statement: String, table: String)(
    shown: Seq[LogicalPlan],
    work: SparkSession => Unit
) extends LeafRunnableCommand {

  override def innerChildren: Seq[QueryPlan[_]] = shown

  override def otherCopyArgs: Seq[AnyRef] = Seq(shown, work)

  override def run(session: SparkSession): Seq[Row] = {
    CachedTables.refreshing(session, table)(work(session))
    Nil
  }
}
