package io.github.sparkhf.formats.csv

import scala.util.control.NonFatal

import com.fasterxml.jackson.databind.node.TextNode
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Variants
import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.csv.Cell._
import io.github.sparkhf.formats.json.JsonDocuments
import io.github.sparkhf.formats.parsing.SeenTypes._
import io.github.sparkhf.formats.parsing._
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Floats
import io.github.sparkhf.types.TextCasts

/**
 * Matches each file's columns to the schema by name, and converts the cells that a query needs.
 *
 * @param marks
 *   of the sampled columns, settled over all sampled files
 */
private final class CsvRows(
    schema: TextSchema,
    columns: StructType,
    options: CsvOptions,
    marks: Map[String, DecimalMark]
) extends TextParser[InternalRow] {
  override def read(content: Content): Iterator[InternalRow] = rows(CsvTable(content, options))

  override def divide(head: Content): Option[SplitRule[InternalRow]] = CsvTable.divide(head, options, rows)

  private def rows(table: CsvTable): Iterator[InternalRow] = {
    val positions = matched(table)
    val present = columns.fields.zipWithIndex.filter { case (field, _) => positions.contains(field.name) }
    val slots = present.map(_._2)
    val cells = present.map { case (field, _) =>
      new Cell(table, field.name, positions(field.name), markOf(table, field, positions(field.name)))
    }
    val readers = present.zip(cells).map { case ((field, _), cell) => reader(table, field, cell) }
    val values = new Array[Any](columns.size)
    val row = new GenericInternalRow(values)
    new RowIterator(() =>
      if (!table.next()) null
      else {
        var index = 0
        while (index < cells.length) {
          values(slots(index)) = if (cells(index).load()) readers(index)() else null
          index += 1
        }
        row
      }
    )
  }

  /** What the sample settled, or else what the head of this file proves. */
  private def markOf(table: CsvTable, field: StructField, position: Int): DecimalMark = {
    val isLabel = FeatureTypes.featureOf(field).exists(_.isInstanceOf[Feature.ClassLabel])
    table.layout.headMarks match {
      case Some(headMarks) if field.dataType.isInstanceOf[NumericType] && !isLabel =>
        val settled = marks.getOrElse(field.name, DecimalMark.Unclear)
        if (settled != DecimalMark.Unclear) settled
        else if (headMarks(position) == DecimalMark.PresumedPoint) DecimalMark.Unclear
        else headMarks(position)
      case _ => DecimalMark.Point
    }
  }

  /** The position of each of the schema's columns that the file has. */
  private def matched(table: CsvTable): Map[String, Int] = {
    val own = table.layout.columns
    val (names, exact) = (schema.fields.fieldNames.toSet, own.toMap)
    val others = own.filterNot(column => names(column._1))
    if (!schema.dropsOthers) {
      for ((name, _) <- others.find(column => !table.layout.index.contains(column._1)))
        throw TextErrors.doesNotFit(table.place, schema.unknownColumn(name))
      exact
    } else {
      // Spark's users expect a schema's names to ignore case.
      val found = names.toSeq.flatMap { name =>
        exact.get(name).orElse(others.find(_._1.trim.equalsIgnoreCase(name)).map(_._2)).map(name -> _)
      }
      if (found.isEmpty && own.nonEmpty) throw TextErrors.headerLacksSchema(table.place, own.map(_._1))
      found.toMap
    }
  }

  private def reader(table: CsvTable, field: StructField, cell: Cell): () => Any = {
    val feature = FeatureTypes.featureOf(field)
    val isDeclared = schema.declared(field.name)
    val labels = feature.collect { case Feature.ClassLabel(names) => names.toSet }
    val cast = TextCasts.to(field.dataType, feature, schema.namesLabels)
    val castNumber = TextCasts.number(field.dataType, feature, schema.namesLabels)
    // In a date column, 20240131 is no count of days.
    val takesNumbers = field.dataType != BinaryType && field.dataType != DateType
    val numbers = Numbers | (if (isDeclared) Padded else 0)

    def misfit(): Nothing = throw TextErrors.doesNotFit(
      table.place,
      schema.misfit(
        field.name,
        field.name,
        if (cell.end - cell.start > MaxNumberLength) s"a text of ${cell.end - cell.start} bytes" else s"'${cell.text}'",
        if (labels.isEmpty) field.dataType.simpleString else "ClassLabel"
      )
    )

    def orMisfit(value: => Any): Any =
      try value
      catch { case NonFatal(_) => misfit() }

    /** The slow way, for a cell that is not of the kind that the column's type expects. */
    def converted(kind: Int): Any =
      if (only(kind, NullWord | NaN) && !labels.exists(_(cell.text)) || cell.start == cell.end) null
      else if (!isDeclared && (!only(kind, numbers) || field.dataType == BooleanType)) misfit()
      else if (field.dataType.isInstanceOf[NumericType] && cell.end - cell.start > MaxNumberLength) misfit()
      else if (only(kind, numbers) && labels.nonEmpty) orMisfit(castNumber(cell.text))
      else if (only(kind, numbers) && takesNumbers) orMisfit(castNumber(cell.number.plain))
      else orMisfit(cast(cell.text))

    def document: String = if (JsonDocuments.isValid(cell.text)) cell.text else new TextNode(cell.text).toString

    def floating(box: Double => Any): () => Any = () => {
      val kind = cell.kind
      if (!isDeclared && cell.number.isBeyondDouble(kind)) misfit()
      else if (only(kind, numbers)) box(cell.number.double)
      else if (kind == Infinite) box(if (cell.text.contains("-")) Double.NegativeInfinity else Double.PositiveInfinity)
      else converted(kind)
    }

    field.dataType match {
      case _: StringType if feature.exists(JsonDocuments.isJson) => () => UTF8String.fromString(document)
      case _ if Variants.isVariant(field.dataType) => () => orMisfit(cast(document))
      case _: StringType => () => UTF8String.fromBytes(cell.bytes, cell.start, cell.end - cell.start)
      case LongType if labels.isEmpty =>
        () => {
          val kind = cell.kind
          if (kind == Whole) cell.number.long else converted(kind)
        }
      case IntegerType =>
        () => {
          val kind = cell.kind
          if (kind == Whole && cell.number.long.isValidInt) cell.number.long.toInt else converted(kind)
        }
      case DoubleType => floating(number => number)
      case FloatType => floating(number => if (Floats.isInFloatRange(number)) number.toFloat else misfit())
      case BooleanType =>
        () => {
          val kind = cell.kind
          if (kind == Bool) cell.boolean else converted(kind)
        }
      case _ => () => converted(cell.kind)
    }
  }
}
