package io.github.sparkhf.write.jsonl

import com.fasterxml.jackson.core.JsonGenerator
import com.fasterxml.jackson.core.io.SerializedString
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData

import io.github.sparkhf.errors.JsonLinesErrors
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.ValuePlan._
import io.github.sparkhf.types._

/** Writes one value of a row, list or struct. */
private trait ValueWriter {
  def write(from: SpecializedGetters, ordinal: Int): Unit
}

/**
 * Writes Spark's rows as JSON objects.
 *
 * @param loseFeature
 *   told the path of a field that holds a value which its feature does not allow, unless the feature is binding
 */
private final class RowWriter(
    encoding: JsonLinesEncoding,
    json: JsonGenerator,
    timeLikeTexts: TimeLikeTexts,
    loseFeature: Seq[String] => Unit
) {
  private val scalars = new ScalarWriters(json, timeLikeTexts)
  private val columns = {
    val plans = ValuePlanner.columns(encoding.schema, encoding.features, encoding.declared)
    new Members(plans, encoding.features, Vector.empty)
  }

  def write(row: InternalRow): Unit = columns.write(row)

  private final class Members(fields: Seq[Field], features: Features, path: Vector[String]) {
    private val names = fields.map(field => new SerializedString(field.name)).toArray
    private val ordinals = fields.map(_.ordinal).toArray
    private val writers =
      fields.map(field => nullable(field.plan, features.get(field.name).get, path :+ field.name)).toArray

    def write(row: SpecializedGetters): Unit = {
      json.writeStartObject()
      var index = 0
      try
        while (index < writers.length) {
          json.writeFieldName(names(index))
          if (ordinals(index) < 0) json.writeNull() else writers(index).write(row, ordinals(index))
          index += 1
        }
      catch {
        case misfit: Misfit if path.isEmpty => throw ValueErrors.valueDoesNotFit(fields(index).name, misfit.reason)
      }
      json.writeEndObject()
    }
  }

  private def nullable(plan: ValuePlan, feature: Feature, path: Vector[String]): ValueWriter = {
    val inner = present(plan, feature, path)
    (from, ordinal) => if (from.isNullAt(ordinal)) json.writeNull() else inner.write(from, ordinal)
  }

  private def present(plan: ValuePlan, feature: Feature, path: Vector[String]): ValueWriter = (plan, feature) match {
    case (_, media: Named) if media.isMedia =>
      throw JsonLinesErrors.unsupportedType(path.mkString("."), s"the feature ${media.kind}")
    case (scalar: Scalar, document: Named) if document.isJson => scalars.ofDocuments(scalar, path.mkString("."))
    case (scalar: Scalar, _) => tolerant(scalar, path)
    case (Struct(read, fields, _), features: Features) =>
      val members = new Members(fields, features, path)
      (from, ordinal) => members.write(read(from, ordinal))
    case (Items(shape, elementPlan), list: ListOf) =>
      val element = nullable(elementPlan, list.element, path)
      (from, ordinal) => {
        val items = from.getArray(ordinal)
        startList(shape, items, path)
        for (index <- 0 until items.numElements()) element.write(items, index)
        json.writeEndArray()
      }
    case (Entries(shape, keyPlan, valuePlan), ListOf(entry: Features, _, _)) =>
      val key = nullable(keyPlan, entry.fields.head._2, path :+ "key")
      val value = nullable(valuePlan, entry.fields.last._2, path :+ "value")
      (from, ordinal) => {
        val entries = from.getMap(ordinal)
        startList(shape, entries.keyArray(), path)
        for (index <- 0 until entries.numElements()) {
          json.writeStartObject()
          json.writeFieldName("key")
          key.write(entries.keyArray(), index)
          json.writeFieldName("value")
          value.write(entries.valueArray(), index)
          json.writeEndObject()
        }
        json.writeEndArray()
      }
    // Tensors and translations are stored as lists and structs.
    case _ => present(plan, FeatureTypes.plain(feature), path)
  }

  private def startList(shape: ListShape, items: ArrayData, path: Vector[String]): Unit = {
    try shape.check(items)
    catch { case _: Misfit if !encoding.binding(path.head) => loseFeature(path) }
    json.writeStartArray()
  }

  /** A value that the feature does not allow is written as it is, if the feature may be lost. */
  private def tolerant(scalar: Scalar, path: Vector[String]): ValueWriter = {
    val name = path.mkString(".")
    val strict = scalars.of(scalar.dtype, scalar.converted, name)
    val mayBeLost = !encoding.binding(path.head) && scalar.source.getClass == scalar.dtype.getClass
    if (scalar.cast == Cast.Keep || !mayBeLost) strict
    else {
      val unchanged = scalars.of(scalar.source, scalar.read, name)
      (from, ordinal) =>
        try strict.write(from, ordinal)
        catch {
          case _: Misfit =>
            loseFeature(path)
            unchanged.write(from, ordinal)
        }
    }
  }
}
