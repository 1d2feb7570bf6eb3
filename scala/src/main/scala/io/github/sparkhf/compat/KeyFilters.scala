package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.catalyst.plans.LeftExistence
import org.apache.spark.sql.catalyst.plans.LeftOuter
import org.apache.spark.sql.catalyst.plans.RightOuter
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.types._

/** Makes the run-time filters of [[JoinPruning]], and finds their place above a scan. */
private object KeyFilters {
  private val Integers: Seq[DataType] = Seq(ByteType, ShortType, IntegerType, LongType)

  /** Nodes whose rows with one key come only from their child's rows with that key. By name, as versions differ. */
  private val KeyByKey = Set("Filter", "Generate", "Sort", "Repartition", "RepartitionByExpression") ++
    Set("RebalancePartitions", "BatchEvalPython", "ArrowEvalPython")

  /**
   * The plan with a filter above each of our scans that the key is a column of; the same object if there is none.
   *
   * @param filterOf
   *   gets the scan and its column
   */
  def push(
      plan: LogicalPlan,
      key: Expression,
      filterOf: (LogicalPlan, Expression) => Option[Expression]
  ): LogicalPlan = {
    // Takes the key as each child spells it, or nothing for a child that must keep its rows.
    def pushToChildren(keys: Seq[Option[Expression]]): LogicalPlan = {
      val children = plan.children.zip(keys).map {
        case (child, Some(own)) if own.references.subsetOf(child.outputSet) => push(child, own, filterOf)
        case (child, _) => child
      }
      if (children.corresponds(plan.children)(_ eq _)) plan else plan.withNewChildren(children)
    }
    def keyWith(columns: Seq[(Attribute, Expression)]): Expression = {
      val byId = columns.map { case (column, value) => column.exprId -> value }.toMap
      key.transformUp { case column: Attribute => byId.getOrElse(column.exprId, column) }
    }
    def keyBelow(outputs: Seq[NamedExpression]) =
      keyWith(outputs.collect { case alias: Alias => alias.toAttribute -> alias.child })

    plan match {
      case ScanOfFiles(_) =>
        val column = columnOf(keyWith(plan.output.map(column => column -> column)))
        column.flatMap(filterOf(plan, _)) match {
          case Some(condition) => Filter(condition, plan)
          case None => plan
        }
      // Random numbers and row ids depend on the rows that came before.
      case _ if !plan.expressions.forall(_.deterministic) => plan
      case filter: Filter if filtersAlready(filter, key) => plan
      case project: Project => pushToChildren(Seq(Some(keyBelow(project.projectList))))
      case union: Union => pushToChildren(union.children.map(child => Some(keyWith(union.output.zip(child.output)))))
      case aggregate: Aggregate =>
        def isGroupedBy(column: Expression) = aggregate.groupingExpressions.exists(_.semanticEquals(column))
        pushToChildren(Seq(columnOf(keyBelow(aggregate.aggregateExpressions)).filter(isGroupedBy)))
      case join: Join =>
        join.joinType match {
          case _: InnerLike => pushToChildren(Seq(Some(key), Some(key)))
          case LeftOuter | LeftExistence(_) => pushToChildren(Seq(Some(key), None))
          case RightOuter => pushToChildren(Seq(None, Some(key)))
          case _ => plan
        }
      case _ if KeyByKey(plan.nodeName) => pushToChildren(Seq(Some(key)))
      case _ => plan
    }
  }

  /** Passes the rows whose column is among the small side's values of one of its keys. */
  def of(
      column: Expression,
      small: LogicalPlan,
      keys: Seq[Expression],
      index: Int,
      onlyInBroadcast: Boolean
  ): Expression = {
    // Spark 4 takes several indexes, and versions keep adding optional arguments.
    val constructor = classOf[DynamicPruningSubquery].getConstructors.head
    val types = constructor.getParameterTypes
    val indexes: Any = if (types(3) == classOf[Int]) index else Seq(index)
    val known = Seq[Any](column, small, keys, indexes, onlyInBroadcast, NamedExpression.newExprId)
    constructor.newInstance(known.padTo(types.length, None).map(_.asInstanceOf[AnyRef]): _*).asInstanceOf[Expression]
  }

  /** As `of`, for an integer column that is narrower than the key. It cannot share the join's broadcast. */
  def narrowed(column: Expression, small: LogicalPlan, key: Expression): Expression = {
    val largest = (1L << (8 * column.dataType.defaultSize - 1)) - 1
    val wide = new Cast(key, LongType, None)
    val fits = And(GreaterThanOrEqual(wide, Literal(-largest - 1)), LessThanOrEqual(wide, Literal(largest)))
    of(column, Filter(fits, small), Seq(new Cast(key, column.dataType, None)), 0, onlyInBroadcast = false)
  }

  private def filtersAlready(filter: Filter, key: Expression): Boolean = filter.condition match {
    case keys: DynamicPruningSubquery => columnOf(key).exists(_.semanticEquals(keys.pruningKey))
    case _ => false
  }

  /** The column or struct field whose values are equal exactly when the key's are. */
  private def columnOf(key: Expression): Option[Expression] = {
    def isStored(expression: Expression): Boolean = expression match {
      case field: GetStructField => isStored(field.child)
      case other => other.isInstanceOf[Attribute]
    }
    def widens(from: DataType, to: DataType) = Integers.contains(from) && Integers.indexOf(from) <= Integers.indexOf(to)
    key match {
      case cast: Cast if widens(cast.child.dataType, cast.dataType) => columnOf(cast.child)
      case _ if isStored(key) && isComparedAsStored(key.dataType) => Some(key)
      case _ => None
    }
  }

  /** False for floats, which a join normalizes, and for text with a collation. */
  private def isComparedAsStored(dataType: DataType): Boolean = dataType match {
    case StringType | BinaryType | BooleanType | DateType | TimestampType | _: DecimalType => true
    case _ => Integers.contains(dataType) || dataType == SparkTypes.timestampNtz
  }
}
