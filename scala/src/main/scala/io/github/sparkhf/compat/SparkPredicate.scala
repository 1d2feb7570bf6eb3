package io.github.sparkhf.compat

import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.ArrayType
import org.apache.spark.sql.types.ObjectType
import org.apache.spark.sql.types.StructType

/**
 * One term of a query's filter, in Spark's own form. Travels to executors.
 *
 * @param columns
 *   those of the scan, which the expression names by their position
 * @param paths
 *   what it reads: names from a column down through struct fields, passing over lists
 * @param mayFail
 *   whether some row might make it throw
 */
final class SparkPredicate private (
    private val expression: Expression,
    private val columns: StructType,
    val paths: Set[List[String]],
    val mayFail: Boolean
) extends Serializable {

  /** Whether rows of the schema have each column that it reads, with the same type. */
  def fits(schema: StructType): Boolean = paths.map(_.head).forall { name =>
    schema.exists(field => field.name == name && field.dataType.catalogString == columns(name).dataType.catalogString)
  }

  override def equals(other: Any): Boolean = other match {
    case that: SparkPredicate => columns == that.columns && expression.semanticEquals(that.expression)
    case _ => false
  }

  override def hashCode(): Int = expression.semanticHash()

  private def boundTo(schema: StructType): Expression = expression.transformUp { case column: BoundReference =>
    BoundReference(schema.fieldIndex(columns(column.ordinal).name), column.dataType, nullable = true)
  }
}

object SparkPredicate {

  /** Ends a path of which only the nulls and the lengths of lists are read. */
  private val OnlyShape = "\u0000shape"

  // By name, since not every Spark has each class.
  private val UsersCode = ".*(UDF|Reflect|Apply.*Function).*".r.pattern
  private val NeverFailing =
    ("AttributeReference Literal And Or Not IsNull IsNotNull EqualTo EqualNullSafe LessThan LessThanOrEqual " +
      "GreaterThan GreaterThanOrEqual In InSet Contains StartsWith EndsWith GetStructField GetArrayStructFields " +
      "Length Lower Upper Size ArrayContains ScalarSubquery DynamicPruningSubquery").split(' ').toSet

  /**
   * The terms of successive filters that a scan may evaluate, in the order in which Spark does. They stop before one
   * that we cannot evaluate and that may fail, since a row dropped by a later term would hide that failure.
   */
  private[compat] def termsOf(
      conditions: Seq[Expression],
      output: Seq[Attribute],
      columns: StructType
  ): Seq[SparkPredicate] = {
    def conjuncts(expression: Expression): Seq[Expression] =
      if (expression.isInstanceOf[And]) expression.children.flatMap(conjuncts) else Seq(expression)
    val positions = output.map(_.exprId).zipWithIndex.toMap
    def readsOnlyOutput(term: Expression) = term.references.forall(column => positions.contains(column.exprId))
    def isUsable(term: Expression) = term.deterministic && holdsThroughout(term)(isBuiltIn) && readsOnlyOutput(term)

    // Spark's generated code puts off each test for null until it needs the column.
    val ordered = conditions.flatMap(conjuncts(_).sortBy(_.isInstanceOf[IsNotNull]))
    ordered.takeWhile(term => isUsable(term) || neverFails(term)).filter(isUsable).map { term =>
      val bound = term.transformUp { case column: AttributeReference =>
        BoundReference(positions(column.exprId), column.dataType, nullable = true)
      }
      val names = output.map(_.exprId).zip(columns.fieldNames.map(List(_))).toMap
      new SparkPredicate(bound, columns, pathsIn(term, names), !neverFails(term))
    }
  }

  /**
   * False only for rows on which Spark would find a term untrue without failing. Only for the task's thread, which has
   * the session's settings.
   */
  def compile(terms: Seq[SparkPredicate], schema: StructType): InternalRow => Boolean = {
    lazy val compiled = {
      val predicate = Predicate.create(terms.map(_.boundTo(schema)).reduce[Expression](new And(_, _)))
      predicate.initialize(0)
      predicate
    }
    // A row that fails is passed on, for Spark to report. Exceptions are slow, so all later rows are passed on too.
    var passesAll = terms.isEmpty
    row =>
      try passesAll || compiled.eval(row)
      catch {
        case NonFatal(_) | _: StackOverflowError =>
          passesAll = true
          true
      }
  }

  private def holdsThroughout(expression: Expression)(test: Expression => Boolean): Boolean =
    test(expression) && expression.children.forall(holdsThroughout(_)(test))

  /** A user's own code may be slow or count its calls, so it must not run twice. */
  private def isBuiltIn(expression: Expression): Boolean = {
    def isSparks(kind: Class[_]) = kind.getName.startsWith("org.apache.spark.")
    val callsOnlySpark = expression match {
      case _: AttributeReference => true
      case _: Unevaluable | _: PlanExpression[_] | _: UserDefinedExpression => false
      case call: objects.StaticInvoke => isSparks(call.staticObject)
      case _ =>
        expression.dataType match {
          case target: ObjectType => isSparks(target.cls)
          case _ => true
        }
    }
    val name = expression.getClass.getName
    callsOnlySpark && name.startsWith("org.apache.spark.sql.catalyst.") && !UsersCode.matcher(name).matches
  }

  private def neverFails(term: Expression): Boolean = holdsThroughout(term) {
    case search @ (_: Like | _: RLike) => search.children.last.foldable
    case other => NeverFailing(other.getClass.getSimpleName)
  }

  /** @param known the paths of columns, and of the variables that stand for the elements of a list */
  private def pathsIn(expression: Expression, known: Map[ExprId, List[String]]): Set[List[String]] = {
    def pathOf(value: Expression): Option[List[String]] = {
      def ofParent = pathOf(value.children.head)
      def field(ordinal: Int) = value.children.head.dataType match {
        case list: ArrayType => list.elementType.asInstanceOf[StructType](ordinal).name
        case struct => struct.asInstanceOf[StructType](ordinal).name
      }
      value match {
        case column: AttributeReference => known.get(column.exprId)
        case variable: NamedLambdaVariable => known.get(variable.exprId)
        case get: GetStructField => ofParent.map(_ :+ field(get.ordinal))
        case get: GetArrayStructFields => ofParent.map(_ :+ field(get.ordinal))
        case _: GetArrayItem | _: ElementAt if value.children.tail.forall(_.foldable) => ofParent
        case _ => None
      }
    }
    lazy val operand = pathOf(expression.children.head)
    (pathOf(expression), expression) match {
      case (Some(path), _) => Set(path)
      case (_, _: IsNull | _: IsNotNull | _: Size) if operand.nonEmpty => Set(operand.get :+ OnlyShape)
      case (_, _: ArrayExists | _: ArrayForAll) if operand.nonEmpty =>
        val function = expression.children.last.asInstanceOf[LambdaFunction]
        pathsIn(function.function, known + (function.arguments.head.exprId -> operand.get)) + (operand.get :+ OnlyShape)
      case _ => expression.children.flatMap(pathsIn(_, known)).toSet
    }
  }
}
