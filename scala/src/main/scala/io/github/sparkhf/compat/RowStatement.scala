package io.github.sparkhf.compat

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.Inner
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.types.IntegerType

/**
 * A DELETE, UPDATE or MERGE, as the query of its changes that Spark's analyzer has made.
 *
 * @param target
 *   the table as the statement names it
 * @param query
 *   the action, the table's columns and the row's id. A DELETE has no columns, and a MERGE that only inserts has
 *   nothing else
 */
final class RowStatement private (
    val session: SparkSession,
    val name: String,
    target: DataSourceV2Relation,
    query: LogicalPlan,
    val onlyInserts: Boolean
) {
  import RowStatement._

  private val rowId: Attribute = rowIdOf(target)
  private val columns: Seq[Attribute] = target.output.filter(_.name != rowId.name)

  private val positionOf: Map[Attribute, Int] =
    columns.zipWithIndex.map { case (column, at) => column -> (if (onlyInserts) at else at + 1) }.toMap

  /** What the query gives for a row: one list of expressions for each clause. */
  private val clauses: Seq[Seq[Expression]] = query match {
    case project: Project => Seq(project.projectList.map(withoutAlias))
    case merge => merge.expressions.filter(isClause).map(_.children.tail)
  }

  /** The columns that an update may change, in the table's order. */
  val assigned: Seq[String] =
    columns.filter(column => clausesThat(Update).exists(changes(_, column))).map(_.name)

  def inserts: Boolean = clausesThat(Insert).nonEmpty

  /** For each clause that updates or inserts, a query that shows where the values of the table's columns come from. */
  def valueQueries: Seq[WriteQuery] = (clausesThat(Update) ++ clausesThat(Insert)).map { clause =>
    val values = columns.map(column => Alias(valueIn(clause, column), column.name)())
    WriteQuery.of(Sessions.frame(session, Project(values, query.children.head)))
  }

  /**
   * The action, the row's id, and the table's columns. Of those, an update has only the assigned ones, and a delete has
   * none.
   *
   * @param placing
   *   the columns that decide a row's folder. An update that changes one becomes a move, which has all columns
   */
  def changedRows(placing: Seq[String]): DataFrame = {
    val moving = columns.filter(column => placing.contains(column.name))
    val narrowed = withClauses(clause => if (actionOf(clause) == Update) narrow(clause, moving) else clause)
    val (action, id) =
      if (onlyInserts) (number(Insert), Literal(null, rowId.dataType))
      else (narrowed.output.head, narrowed.output.filter(_.name == rowId.name).head)
    val values = columns.map { column =>
      if (name == "DELETE") Literal(null, column.dataType) else valueIn(narrowed.output, column)
    }
    val all = (Seq[Expression](action, id) ++ values).zipWithIndex.map { case (value, at) => Alias(value, s"_$at")() }
    Sessions.frame(session, Project(all, narrowed))
  }

  /** The same statement on another table with the same columns. */
  def on(table: Table): RowStatement = new RowStatement(session, name, target, reading(table, query), onlyInserts)

  /** Whether a row of this table may match a row of the source of the MERGE. Runs a job. */
  def mayMatch(table: Table): Boolean = {
    val matches = replacing(join, join.joinType, Inner)
    !source.deterministic || !Sessions.frame(session, reading(table, matches)).isEmpty
  }

  /** The columns of a MERGE's source that the table lacks and nothing uses, if a clause takes all others by name. */
  def columnsLeftOutOfStar: Seq[String] = {
    val mindsCase = session.conf.get("spark.sql.caseSensitive").trim.toBoolean
    def isNamedLike(column: Attribute)(other: Attribute) =
      if (mindsCase) column.name == other.name else column.name.equalsIgnoreCase(other.name)
    def takesAll(clause: Seq[Expression]) = columns.forall { column =>
      valueIn(clause, column).references.exists(used => source.outputSet.contains(used) && isNamedLike(column)(used))
    }
    // Spark puts the condition of a sole insert clause onto the source.
    val inCondition = if (onlyInserts && source.isInstanceOf[Filter]) source.references else AttributeSet.empty
    val used = query.references ++ join.references ++ inCondition
    val unused = source.output.filterNot(column => used.contains(column) || columns.exists(isNamedLike(column)))
    if (!(clausesThat(Update) ++ clausesThat(Insert)).exists(takesAll)) Nil
    else unused.map(_.name).filter(_ != SourceMarker)
  }

  private def join: Join = query.collectFirst { case join: Join => join }.get

  private def source: LogicalPlan = join.children.filterNot(_.collectLeaves().exists(isTarget)).head

  private def narrow(update: Seq[Expression], moving: Seq[Attribute]): Seq[Expression] = {
    val stays = moving.filter(changes(update, _)).map(column => EqualNullSafe(column, valueIn(update, column)))
    if (stays.isEmpty) {
      val unread = columns.filterNot(column => assigned.contains(column.name)).map(positionOf).toSet
      update.zipWithIndex.map { case (value, at) => if (unread(at)) Literal(null, value.dataType) else value }
    } else if (stays.forall(_.deterministic)) {
      If(stays.reduce[Expression](And(_, _)), number(Update), number(Move)) +: update.tail
    } else {
      // The test and the row would each get a value of their own.
      number(Move) +: update.tail
    }
  }

  private def withClauses(change: Seq[Expression] => Seq[Expression]): LogicalPlan = query match {
    case project: Project =>
      val named = change(clauses.head).zip(project.output).map { case (value, old) => Alias(value, old.name)() }
      Project(named, project.child)
    case merge =>
      merge.mapExpressions { part =>
        if (isClause(part)) part.withNewChildren(part.children.head +: change(part.children.tail)) else part
      }
  }

  private def clausesThat(action: Int): Seq[Seq[Expression]] = clauses.filter(actionOf(_) == action)

  private def actionOf(clause: Seq[Expression]): Int =
    if (onlyInserts) Insert else clause.head.asInstanceOf[Literal].value.asInstanceOf[Int]

  private def valueIn(clause: Seq[Expression], column: Attribute): Expression = clause(positionOf(column))

  private def changes(update: Seq[Expression], column: Attribute): Boolean =
    !valueIn(update, column).semanticEquals(column)

  private def isTarget(leaf: LogicalPlan): Boolean = leaf.output.exists(target.outputSet.contains)

  private def reading(table: Table, plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case relation: DataSourceV2Relation if isTarget(relation) => replacing(relation, relation.table, table)
  }
}

object RowStatement {

  // The first three are Spark's numbers.
  val Delete: Int = 1
  val Update: Int = 2
  val Insert: Int = 3
  val Move: Int = -1

  /** Spark adds this column to the source of a MERGE. */
  private val SourceMarker = "__row_from_source"

  private[compat] def apply(session: SparkSession, write: V2WriteCommand): RowStatement = {
    val target = targetOf(write).asInstanceOf[DataSourceV2Relation]
    val query = write match {
      // Spark 3.3 makes a query of the rows that stay.
      case delete: RowLevelWrite if nameOf(write) == "DELETE" =>
        val rowId = rowIdOf(target)
        val rows =
          if (target.output.contains(rowId)) target else replacing(target, target.output, target.output :+ rowId)
        Project(Seq(Alias(number(Delete), "action")(), rowId), Filter(delete.condition, rows))
      case _ => write.query
    }
    new RowStatement(session, nameOf(write), target, query, onlyInserts = !write.isInstanceOf[RowLevelWrite])
  }

  private[compat] def targetOf(write: V2WriteCommand): LogicalPlan = write match {
    case rows: RowLevelWrite => rows.originalTable
    case _ => write.table
  }

  private[compat] def nameOf(write: V2WriteCommand): String = write match {
    case rows: RowLevelWrite => rows.operation.command.name
    case _ => "MERGE"
  }

  private def rowIdOf(table: DataSourceV2Relation): Attribute = {
    val name = table.table.asInstanceOf[EditableTable].rowIdColumn
    (table.output ++ table.metadataOutput).filter(_.name == name).head
  }

  /** A clause of `MergeRows`, which Spark has from 3.5. Its children are its condition and its values. */
  private def isClause(expression: Expression): Boolean = expression.nodeName == "Keep"

  private def withoutAlias(column: NamedExpression): Expression = column match {
    case alias: Alias => alias.child
    case _ => column
  }

  private def number(action: Int): Expression = Literal(action, IntegerType)

  /** The node with another argument. The others differ between versions. */
  private def replacing(node: LogicalPlan, old: AnyRef, next: AnyRef): LogicalPlan = {
    val arguments = node.productIterator.map(_.asInstanceOf[AnyRef])
    node.makeCopy(arguments.map(argument => if (argument eq old) next else argument).toArray)
  }
}
