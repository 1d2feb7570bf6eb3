package io.github.sparkhf.compat

import scala.collection.mutable

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.types.ArrayType
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.types.StringType
import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.types.StructType

/**
 * Follows notes on the columns of a query's sources to the columns of its result. Spark's own metadata cannot say as
 * much: a union keeps only that of its first branch, and an expression keeps none.
 *
 * @param isCastToTable
 *   whether Spark has put a table's metadata on the result, which says nothing of where the values came from
 */
final class Lineage private (plan: LogicalPlan, isCastToTable: Boolean) {
  import Lineage._

  /**
   * The marks on each column of the result.
   *
   * @param notesOf
   *   the notes on a column, each with its path
   */
  def trace[A](notesOf: StructField => Seq[(List[String], A)]): Seq[Set[Mark[A]]] = new Trace(notesOf).ofNode(plan)

  /** The columns in which Spark has cast a variant to a string, to fit them to a table. */
  def variantsCastToText: Seq[String] = plan match {
    case project: Project if isCastToTable => project.projectList.filter(_.find(castsVariant).nonEmpty).map(_.name)
    case _ => Nil
  }

  /** One walk through the plan, from its sources up. */
  private final class Trace[A](notesOf: StructField => Seq[(List[String], A)]) {
    private type Marks = Set[Mark[A]]

    /** The marks of each common table expression that the walk has passed, by its id. */
    private val definitions = mutable.Map.empty[Long, Seq[Marks]]

    /** The marks on each column that the node gives. */
    def ofNode(node: LogicalPlan): Seq[Marks] = {
      val children = node.children.map(ofNode)
      lazy val columns = node.children.flatMap(_.output).zip(children.flatten)
      lazy val inputs = columns.map { case (column, marks) => column.exprId -> marks }.toMap
      lazy val byName = columns.map { case (column, marks) => column.name -> marks }.toMap
      node match {
        case union: Union => ofUnion(union, children)
        case expand: Expand => expand.projections.transpose.map(_.flatMap(ofExpression(_, inputs)).toSet)
        case definition: CTERelationDef =>
          definitions(definition.id) = children.head
          children.head
        case reference: CTERelationRef if definitions.contains(reference.cteId) => definitions(reference.cteId)
        case _ =>
          val made = node match {
            case generate: Generate => ofGenerated(generate, inputs)
            case _ => ofAliases(node, inputs)
          }
          node.output.map { column =>
            made.get(column.exprId).orElse(inputs.get(column.exprId)).getOrElse {
              // From a source, or from a function of whole rows such as mapInPandas.
              inMetadata(column) ++ computed(byName.getOrElse(column.name, Set.empty[Mark[A]]))
            }
          }
      }
    }

    private def ofUnion(union: Union, children: Seq[Seq[Marks]]): Seq[Marks] = {
      val branches = union.children.zip(children).map { case (branch, marks) => branch.output.zip(marks) }
      branches.transpose.map { merged =>
        val (first, _) = merged.head
        merged.flatMap { case (column, marks) => renamed(marks, column.dataType, first.dataType) }.toSet
      }
    }

    private def ofGenerated(generate: Generate, inputs: Map[ExprId, Marks]): Map[ExprId, Marks] = {
      val generator = generate.generator
      generator match {
        case _: ExplodeBase =>
          Map(generate.generatorOutput.last.exprId -> ofExpression(generator.children.head, inputs))
        case _: Inline =>
          val structs = ofExpression(generator.children.head, inputs)
          val fields = generate.generatorOutput.zip(generator.elementSchema.names)
          fields.map { case (column, name) => column.exprId -> ofField(structs, name) }.toMap
        case _ =>
          val arguments = ofExpression(generator, inputs)
          generate.generatorOutput.map(column => column.exprId -> (inMetadata(column) ++ arguments)).toMap
      }
    }

    private def ofAliases(node: LogicalPlan, inputs: Map[ExprId, Marks]): Map[ExprId, Marks] = {
      val trustsMetadata = !isCastToTable || (node ne plan)
      node.expressions.collect { case alias: Alias => alias.exprId -> ofAlias(alias, inputs, trustsMetadata) }.toMap
    }

    private def ofAlias(alias: Alias, inputs: Map[ExprId, Marks], trustsMetadata: Boolean): Marks = {
      val inherited = ofExpression(alias.child, inputs)
      val stated = if (trustsMetadata && alias.explicitMetadata.nonEmpty) inMetadata(alias) else Set.empty[Mark[A]]
      // New metadata renames what one source gave, but cannot tell apart values that are already mixed.
      val isMixed = inherited.filter(_.isCopy).groupBy(_.path).values.exists(_.map(_.note).size > 1)
      if (stated.isEmpty || isMixed) inherited else stated
    }

    private def inMetadata(column: NamedExpression): Marks = {
      val notes = notesOf(StructField(column.name, column.dataType, metadata = column.metadata))
      notes.map { case (path, note) => Mark(path, note, column.name, isCopy = true) }.toSet
    }
  }
}

object Lineage {

  /**
   * @param path
   *   the struct fields down to the noted values. Lists are no step in it
   * @param source
   *   the name of the column that had the note
   * @param isCopy
   *   whether the values arrive as they were, and were not only used to compute others
   */
  final case class Mark[A](path: List[String], note: A, source: String, isCopy: Boolean)

  /** Functions that give values of any of their arguments as they are, and those that do so for the first alone. */
  private val CopyAll =
    Set("array", "array_append", "array_prepend", "array_union", "coalesce", "concat", "greatest") ++
      Set("ifnull", "least", "nvl")
  private val CopyFirst = Set("any_value", "array_compact", "array_distinct", "array_except", "array_intersect") ++
    Set("array_max", "array_min", "array_remove", "array_repeat", "array_sort", "collect_list", "collect_set") ++
    Set("element_at", "filter", "first", "flatten", "lag", "last", "lead", "max", "max_by", "min", "min_by", "mode") ++
    Set("get", "nth_value", "nullif", "reverse", "shuffle", "slice", "sort_array", "try_element_at")

  def of(query: DataFrame): Lineage = new Lineage(query.queryExecution.analyzed, isCastToTable = false)

  def of(query: WriteQuery, isCastToTable: Boolean): Lineage = new Lineage(query.plan, isCastToTable)

  private def castsVariant(expression: Expression): Boolean = expression match {
    case cast: Cast => Variants.isVariant(cast.child.dataType) && cast.dataType.isInstanceOf[StringType]
    case _ => false
  }

  private def computed[A](marks: Set[Mark[A]]): Set[Mark[A]] = marks.map(_.copy(isCopy = false))

  private def ofField[A](ofStruct: Set[Mark[A]], name: String): Set[Mark[A]] =
    ofStruct.collect { case mark if mark.path.headOption.contains(name) => mark.copy(path = mark.path.tail) }

  /** Unions and casts match the fields of structs by position, whatever their names. */
  private def renamed[A](marks: Set[Mark[A]], from: DataType, to: DataType): Set[Mark[A]] = {
    def follow(path: List[String], from: DataType, to: DataType): List[String] = (path, from, to) match {
      case (_, old: ArrayType, next: ArrayType) => follow(path, old.elementType, next.elementType)
      case (name :: rest, old: StructType, next: StructType) if old.names.contains(name) && old.size == next.size =>
        val field = next(old.fieldIndex(name))
        field.name :: follow(rest, old(name).dataType, field.dataType)
      case _ => path
    }
    marks.map(mark => mark.copy(path = follow(mark.path, from, to)))
  }

  private def ofExpression[A](expression: Expression, inputs: Map[ExprId, Set[Mark[A]]]): Set[Mark[A]] = {
    def of(parts: Expression*): Set[Mark[A]] = parts.flatMap(ofExpression(_, inputs)).toSet
    expression match {
      case column: Attribute => inputs.getOrElse(column.exprId, Set.empty)
      case get: GetStructField => ofField(of(get.child), get.childSchema(get.ordinal).name)
      case get: GetArrayStructFields => ofField(of(get.child), get.field.name)
      case struct: CreateNamedStruct =>
        val fields = struct.dataType.names.toSeq.zip(struct.valExprs)
        fields.flatMap { case (name, value) => of(value).map(mark => mark.copy(path = name :: mark.path)) }.toSet
      // A note on the struct as a whole, such as that it is an image, outlives a change to one field.
      case update: UpdateFields => of(update.evalExpr) ++ of(update.structExpr).filter(_.path.isEmpty)
      case choice: CaseWhen => of(choice.branches.map(_._2) ++ choice.elseValue: _*)
      case choice: If => of(choice.trueValue, choice.falseValue)
      case aggregate: AggregateExpression => of(aggregate.aggregateFunction)
      case window: WindowExpression => of(window.windowFunction)
      case cast: Cast => renamed(of(cast.child), cast.child.dataType, cast.dataType)
      case _: Alias | _: GetArrayItem | _: KnownNotNull => of(expression.children.head)
      case _ if expression.prettyName == "assertnotnull" || CopyFirst(expression.prettyName) =>
        of(expression.children.take(1): _*)
      case _ if CopyAll(expression.prettyName) => of(expression.children: _*)
      case _ => computed(of(expression.children: _*))
    }
  }
}
