package io.github.sparkhf.compat

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Alias
import org.apache.spark.sql.catalyst.expressions.ArrayTransform
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.expressions.GetStructField
import org.apache.spark.sql.catalyst.expressions.If
import org.apache.spark.sql.catalyst.expressions.IsNull
import org.apache.spark.sql.catalyst.expressions.LambdaFunction
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression
import org.apache.spark.sql.catalyst.plans.logical.Filter
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.logical.Project
import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.types.StructType

/**
 * A query that reads one table, and makes of each of its rows at most one row, whatever the other rows are and however
 * they are partitioned.
 *
 * @param steps
 *   its filters and projections, from the table up
 */
final class RowwiseQuery private (query: WriteQuery, relation: DataSourceV2Relation, steps: Seq[LogicalPlan]) {
  import RowwiseQuery._

  def session: SparkSession = query.session

  def table: Table = relation.table

  def filtersRows: Boolean = steps.exists(_.isInstanceOf[Filter])

  def callsUserCode: Boolean =
    steps.flatMap(_.expressions).exists(_.find(_.isInstanceOf[UserDefinedExpression]).nonEmpty)

  /** For each column of the result, the table's column whose values it has, if they are unchanged. */
  val sources: Seq[Option[String]] = {
    var origins = relation.output.map(column => column.exprId -> column.name).toMap
    for (project <- steps.collect { case project: Project => project }) {
      origins = project.projectList.flatMap { column =>
        val input = column.references.find(isSame(column, _))
        input.flatMap(found => origins.get(found.exprId)).map(column.exprId -> _)
      }.toMap
    }
    query.plan.output.map(column => origins.get(column.exprId))
  }

  /**
   * The query on another table with the same columns. Its filters stay as they are, so no expression sees a row that it
   * would not have seen.
   *
   * @param hidden
   *   a metadata column of the table, which becomes the first column
   * @param columns
   *   the positions of the result's columns that follow it
   */
  def over(other: Table, hidden: String, columns: Seq[Int]): DataFrame = {
    val withHidden = if (relation.output.exists(_.name == hidden)) relation else relation.withMetadataColumns()
    val carried = withHidden.output.find(_.name == hidden).get
    // Without its catalog and its name, Spark cannot load the table anew. The later arguments differ between versions.
    val later = withHidden.productIterator.drop(4).map(_.asInstanceOf[AnyRef])
    val leaf: LogicalPlan = withHidden
    val top = steps.foldLeft(leaf.makeCopy(Array[AnyRef](other, withHidden.output, None, None) ++ later)) {
      case (below, project: Project) =>
        Project(project.projectList.filter(_.exprId != carried.exprId) :+ carried, below)
      case (below, filter) => filter.withNewChildren(Seq(below))
    }
    Sessions.frame(session, Project(carried +: columns.map(query.plan.output), top))
  }
}

object RowwiseQuery {

  /** Nodes that only give a name to their child. */
  private val Names = Set("SubqueryAlias", "View")

  private val StepsInWords = Map(
    "Aggregate" -> "aggregates",
    "Deduplicate" -> "drops duplicates",
    "Distinct" -> "drops duplicates",
    "Generate" -> "explodes rows",
    "GlobalLimit" -> "has a limit",
    "Join" -> "has a join",
    "RebalancePartitions" -> "repartitions",
    "Repartition" -> "repartitions or coalesces",
    "RepartitionByExpression" -> "repartitions",
    "Sample" -> "takes a sample",
    "Sort" -> "sorts",
    "Union" -> "has a union",
    "Window" -> "has a window"
  )

  /** Or else what the query does that is not row by row, such as `sorts`. */
  def of(query: WriteQuery): Either[String, RowwiseQuery] = {
    def descend(node: LogicalPlan, above: List[LogicalPlan]): Either[String, RowwiseQuery] = node match {
      case relation: DataSourceV2Relation =>
        if (isCached(query)) Left("is cached") else Right(new RowwiseQuery(query, relation, above))
      case _: Project | _: Filter =>
        node.expressions.flatMap(obstacleIn).headOption match {
          case Some(obstacle) => Left(obstacle)
          case None => descend(node.children.head, node :: above)
        }
      case _ if Names(node.nodeName) => descend(node.children.head, above)
      case _ => Left(StepsInWords.getOrElse(node.nodeName, s"has the step ${node.nodeName}"))
    }
    descend(query.plan, Nil)
  }

  /** Spark counts all that depends on a row's partition or file as not deterministic. */
  private def obstacleIn(expression: Expression): Option[String] =
    if (expression.find(_.isInstanceOf[SubqueryExpression]).nonEmpty) Some("has a subquery")
    else if (!expression.deterministic) Some("has an expression that is not deterministic")
    else None

  /** The user has paid for cached rows, and they may outlive their files. */
  private def isCached(query: WriteQuery): Boolean =
    Sessions.frame(query.session, query.plan).queryExecution.withCachedData.exists(_.isInstanceOf[InMemoryRelation])

  private def isSame(expression: Expression, column: Attribute): Boolean = gives(expression, _.semanticEquals(column))

  /**
   * Whether the expression gives a source's value as it is. To fit a query to a table, Spark casts values to the type
   * that they have, and takes structs and lists apart to build them again.
   */
  private def gives(expression: Expression, isSource: Expression => Boolean): Boolean = {
    def isGiven(part: Expression) = gives(part, isSource)

    (expression, expression.children) match {
      case _ if isSource(expression) => true
      case (_: Alias, Seq(child)) => isGiven(child)
      case (_, Seq(child)) if expression.nodeName == "Cast" || expression.nodeName == "AnsiCast" =>
        child.dataType.catalogString == expression.dataType.catalogString && isGiven(child)
      case (_: If, Seq(test: IsNull, absent: Literal, struct: CreateNamedStruct)) =>
        absent.value == null && isGiven(test.child) && rebuilds(struct, test.child, isGiven)
      case (_: ArrayTransform, Seq(list, function: LambdaFunction)) =>
        isGiven(list) && gives(function.function, _.semanticEquals(function.arguments.head))
      case _ => false
    }
  }

  private def rebuilds(struct: CreateNamedStruct, source: Expression, isSource: Expression => Boolean): Boolean =
    source.dataType match {
      case fields: StructType if fields.names.sameElements(struct.dataType.names) =>
        struct.valExprs.zipWithIndex.forall { case (value, position) =>
          def isField(part: Expression) = part match {
            case get: GetStructField => get.ordinal == position && isSource(get.child)
            case _ => false
          }
          gives(value, isField)
        }
      case _ => false
    }
}
