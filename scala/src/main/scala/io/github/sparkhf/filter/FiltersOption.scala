package io.github.sparkhf.filter

import java.util.Locale

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.Times
import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.filter.Condition.Test

/** The `filters` option, with pyarrow's meaning: a list of triples is an AND, and a list of such lists an OR. */
object FiltersOption {
  private val Operators = Seq("=", "==", "!=", "<", "<=", ">", ">=", "in", "not in")

  def toCondition(filters: JsonNode, schema: StructType): Condition = {
    def allOf(triples: JsonNode): Condition =
      if (triples.isArray && triples.size > 0) Condition.join(triples.items.map(test(_, schema)), _.and(_))
      else throw DatasetErrors.malformedFilters(shown(triples))

    if (filters.isArray && filters.size == 0) Condition.Always
    else if (filters.path(0).path(0).isArray) Condition.join(filters.items.map(allOf), _.or(_))
    else allOf(filters)
  }

  private def test(triple: JsonNode, schema: StructType): Condition = {
    if (!triple.isArray || triple.size != 3 || !triple.get(0).isTextual)
      throw DatasetErrors.malformedFilters(shown(triple))
    val (name, operator, value) = (triple.get(0).asText, triple.get(1).asText.toLowerCase(Locale.ROOT), triple.get(2))
    val path = if (schema.fieldNames.contains(name)) List(name) else name.split('.').toList
    val dataType = FilterValues.typeAt(schema, path).filter(_ => path.nonEmpty).getOrElse {
      throw DatasetErrors.columnNotFound("filters", name, schema.fieldNames.toSeq)
    }
    def scalarOf(node: JsonNode): Any = Try(scalar(node, dataType)).toOption.flatten.getOrElse {
      throw DatasetErrors.filterOfOtherType(name, dataType.simpleString, shown(node))
    }
    def isNaN(node: JsonNode): Boolean = node.isFloatingPointNumber && node.doubleValue.isNaN

    operator match {
      case _ if !Operators.contains(operator) => throw DatasetErrors.unknownFilterOperator(operator, Operators)
      case "in" | "not in" =>
        if (!value.isArray) throw DatasetErrors.filterNeedsList(operator, shown(value))
        val listed = ValueSet.oneOf(value.items.filterNot(item => item.isNull || isNaN(item)).map(scalarOf))
        val (hasNull, hasNaN) = (value.items.exists(_.isNull), value.items.exists(isNaN))
        if (operator == "in") Test(path, listed, hasNull, hasNaN)
        else Test(path, ValueSet.NoneOf(listed), !hasNull, !hasNaN)
      case _ if value.isNull => Test(path, ValueSet.Empty, passesNull = false, passesNaN = false)
      case _ =>
        val unequal = operator == "!="
        val values =
          if (isNaN(value)) { if (unequal) ValueSet.All else ValueSet.Empty }
          else ValueSet.compared(operator.replace("==", "="), scalarOf(value))
        Test(path, values, passesNull = false, passesNaN = unequal)
    }
  }

  private def scalar(node: JsonNode, dataType: DataType): Option[Any] =
    PartialFunction.condOpt[DataType, Any](dataType) {
      case NullType => 0L
      case BooleanType if node.isBoolean => if (node.booleanValue) 1L else 0L
      case FloatType | DoubleType if node.isNumber => node.doubleValue
      case _: NumericType if node.isIntegralNumber && node.canConvertToLong => node.longValue
      case _: NumericType if node.isNumber => node.decimalValue
      case StringType | BinaryType if node.isTextual => UTF8String.fromString(node.asText)
      case DateType if node.isTextual => java.time.LocalDate.parse(node.asText).toEpochDay
      case TimestampType | SparkTypes.timestampNtz if node.isTextual => Times.parseMicros(node.asText)
    }

  private def shown(node: JsonNode): String = node.toString.take(200)
}
