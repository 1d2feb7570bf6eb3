package io.github.sparkhf.write.parquet

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types._

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.HuggingFaceException.choices
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.StoredTypes

/** Hands a value of a row, list or struct to the columns that store it. */
private trait ValueWriter {
  def write(from: SpecializedGetters, ordinal: Int, repetition: Int): Unit
}

/** A column cannot be stored as the feature. The message is the cause alone; the caller knows the way out. */
private[write] final class TypeMismatch(cause: String) extends HuggingFaceException(cause)

/**
 * Takes Spark's rows apart into the leaf columns of the features. Fields are matched by name, and a type is converted
 * where no value can change by it; making a shredder for any other type is a [[TypeMismatch]].
 *
 * @param misfit
 *   told the column and the reason when a value is not one that its feature allows
 */
private final class RowShredder(
    schema: StructType,
    features: Features,
    columns: Array[ColumnBuffer],
    misfit: (String, String) => Unit
) {
  import RowShredder._

  private var nextColumn = 0
  private val root = members(schema, features, Place(Vector.empty, 0, 0))

  def write(row: InternalRow): Unit = root.write(row, 0)

  private def members(source: StructType, target: Features, place: Place, mayLack: Boolean = false): Members = {
    val (extra, missing) = (source.names.toSeq.diff(target.names), target.names.diff(source.names.toSeq))
    if (extra.nonEmpty || missing.nonEmpty && !mayLack) {
      val owner = if (place.path.isEmpty) "the DataFrame" else s"column '${place.name}'"
      val faults = Seq("has the extra" -> extra, "lacks the" -> missing).filter(_._2.nonEmpty)
      val noun = if (place.path.isEmpty) "columns" else "fields"
      throw new TypeMismatch(s"$owner ${faults.map(f => s"${f._1} $noun ${choices(f._2)}").mkString(" and ")}")
    }
    val ordinals = source.names.zipWithIndex.toMap
    val writers = target.fields.map { case (name, feature) =>
      nullable(ordinals.get(name).fold[DataType](NullType)(source(_).dataType), feature, place.child(name))
    }
    new Members(writers.toArray, target.names.map(ordinals.getOrElse(_, -1)).toArray)
  }

  private def nullable(source: DataType, feature: Feature, place: Place): ValueWriter = {
    val nulls = nullsOf(feature)
    val definition = place.definition
    if (source == NullType) {
      nextColumn += nulls.columns.length
      (_, _, repetition) => nulls.write(repetition, definition)
    } else {
      val inner = present(source, feature, place.copy(definition = definition + 1))
      (from, ordinal, repetition) =>
        if (from.isNullAt(ordinal)) nulls.write(repetition, definition) else inner.write(from, ordinal, repetition)
    }
  }

  private def present(source: DataType, feature: Feature, place: Place): ValueWriter = {
    val isMedia = PartialFunction.cond(feature) { case named: Named => named.isMedia }
    (source, StoredTypes.plain(feature)) match {
      case (custom: UserDefinedType[_], _) => present(custom.sqlType, feature, place)
      case (struct: StructType, target: Features) =>
        val inner = members(struct, target, place, mayLack = isMedia)
        val width = struct.length
        (from, ordinal, repetition) => inner.write(from.getStruct(ordinal, width), repetition)
      case (BinaryType | _: StringType, Features(parts)) if isMedia =>
        val filled = if (source == BinaryType) "bytes" else "path"
        val writers = parts.map { case (name, part) => nullable(if (name == filled) source else NullType, part, place) }
        (from, ordinal, repetition) => writers.foreach(_.write(from, ordinal, repetition))
      case (ArrayType(elementType, _), target: ListOf) =>
        val items = new Items(target, place)
        val element = nullable(elementType, target.element, items.inside)
        (from, ordinal, repetition) => {
          val array = from.getArray(ordinal)
          val count = items.begin(array.numElements(), repetition)
          var index = 0
          while (index < count) {
            element.write(array, index, if (index == 0) repetition else items.inside.repetition)
            index += 1
          }
        }
      case (map: MapType, target @ ListOf(entry: Features, _, _)) if entry.names == Seq("key", "value") =>
        val items = new Items(target, place)
        val inEntry = items.inside.copy(definition = items.inside.definition + 1)
        val key = nullable(map.keyType, entry.fields.head._2, inEntry)
        val value = nullable(map.valueType, entry.fields.last._2, inEntry)
        (from, ordinal, repetition) => {
          val entries = from.getMap(ordinal)
          for (index <- 0 until items.begin(entries.numElements(), repetition)) {
            val level = if (index == 0) repetition else inEntry.repetition
            key.write(entries.keyArray(), index, level)
            value.write(entries.valueArray(), index, level)
          }
        }
      case (_, scalar: Value) =>
        nextColumn += 1
        val labelOrScalar = if (feature.isInstanceOf[ClassLabel]) feature else scalar
        new ScalarWriters(columns(nextColumn - 1), place.name, misfit(place.path.head, _))
          .writer(source, labelOrScalar)
          .getOrElse(mismatch(source, feature, place))
      case _ => mismatch(source, feature, place)
    }
  }

  /** The columns of a feature that is about to be given its writer. */
  private def nullsOf(feature: Feature): Nulls =
    new Nulls(columns.slice(nextColumn, nextColumn + StoredTypes.leaves(feature).size))

  /** What lists and maps share. */
  private final class Items(target: ListOf, place: Place) {
    val inside: Place = Place(place.path, place.definition + 1, place.repetition + 1)
    private val nulls = nullsOf(target)
    private val length = target.length.getOrElse(-1)

    def begin(count: Int, repetition: Int): Int = {
      if (length >= 0 && count != length) misfit(place.path.head, s"a list has $count items and not $length")
      if (count == 0) nulls.write(repetition, place.definition)
      count
    }
  }
}

private object RowShredder {

  /** Where a value lies, with the levels that Parquet records for all that encloses it. */
  private final case class Place(path: Vector[String], definition: Int, repetition: Int) {
    def name: String = path.mkString(".")

    def child(field: String): Place = copy(path = path :+ field)
  }

  private final class Members(writers: Array[ValueWriter], ordinals: Array[Int]) {
    def write(row: InternalRow, repetition: Int): Unit = {
      var index = 0
      while (index < writers.length) {
        writers(index).write(row, ordinals(index), repetition)
        index += 1
      }
    }
  }

  private final class Nulls(val columns: Array[ColumnBuffer]) {
    def write(repetition: Int, definition: Int): Unit = columns.foreach(_.addNull(repetition, definition))
  }

  private def mismatch(source: DataType, feature: Feature, place: Place): Nothing = {
    val wanted = FeatureTypes.sparkType(feature).simpleString
    val kind = feature match {
      case Value(dtype) if dtype != wanted => s" ($dtype)"
      case Named(name, _) => s" ($name)"
      case _: ClassLabel => " (ClassLabel)"
      case _ => ""
    }
    throw new TypeMismatch(s"column '${place.name}' is ${source.simpleString} and not $wanted$kind")
  }
}
