package io.github.sparkhf.write.parquet

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData

import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Misfit
import io.github.sparkhf.types.ValuePlan
import io.github.sparkhf.types.ValuePlan._

/** Hands a value of a row, list or struct to the columns that store it. */
private[write] trait ValueWriter {
  def write(from: SpecializedGetters, ordinal: Int, repetition: Int): Unit
}

/**
 * Takes Spark's rows apart into the leaf columns of the file.
 *
 * @param binding
 *   the columns in which a value that its feature does not allow fails the task
 * @param loseFeature
 *   told the path of any other field that holds such a value
 */
private final class RowShredder(
    plans: Seq[Field],
    columns: Array[ColumnBuffer],
    binding: Set[String],
    loseFeature: Seq[String] => Unit
) {
  import RowShredder._

  private var nextColumn = 0
  private val root = members(plans, Place(Vector.empty, 0, 0))

  def write(row: InternalRow): Unit = {
    var index = 0
    try
      while (index < root.writers.length) {
        root.writers(index).write(row, root.ordinals(index), 0)
        index += 1
      }
    catch { case misfit: Misfit => throw ValueErrors.valueDoesNotFit(plans(index).name, misfit.reason) }
  }

  private def members(fields: Seq[Field], place: Place): Members = {
    val writers = fields.map(field => nullable(field.plan, place.child(field.name), isAbsent = field.ordinal < 0))
    new Members(writers.toArray, fields.map(_.ordinal).toArray)
  }

  private def nullable(plan: ValuePlan, place: Place, isAbsent: Boolean = false): ValueWriter = {
    val nulls = nullsOf(plan)
    val definition = place.definition
    val inner = present(plan, place.copy(definition = definition + 1))
    if (isAbsent) (_, _, repetition) => nulls.write(repetition, definition)
    else { (from, ordinal, repetition) =>
      if (from.isNullAt(ordinal)) nulls.write(repetition, definition) else inner.write(from, ordinal, repetition)
    }
  }

  private def present(plan: ValuePlan, place: Place): ValueWriter = plan match {
    case Struct(read, fields, extras) =>
      val inner = members(fields ++ extras, place)
      (from, ordinal, repetition) => inner.write(read(from, ordinal), repetition)
    case Items(shape, elementPlan) =>
      val list = new ListStart(shape, nullsOf(plan), place)
      val element = nullable(elementPlan, list.inside)
      (from, ordinal, repetition) => {
        val array = from.getArray(ordinal)
        val count = list.begin(array, repetition)
        var index = 0
        while (index < count) {
          element.write(array, index, if (index == 0) repetition else list.inside.repetition)
          index += 1
        }
      }
    case Entries(shape, keyPlan, valuePlan) =>
      val list = new ListStart(shape, nullsOf(plan), place)
      val inEntry = list.inside.copy(definition = list.inside.definition + 1)
      val key = nullable(keyPlan, inEntry.child("key"))
      val value = nullable(valuePlan, inEntry.child("value"))
      (from, ordinal, repetition) => {
        val entries = from.getMap(ordinal)
        for (index <- 0 until list.begin(entries.keyArray(), repetition)) {
          val level = if (index == 0) repetition else inEntry.repetition
          key.write(entries.keyArray(), index, level)
          value.write(entries.valueArray(), index, level)
        }
      }
    case scalar: Scalar =>
      nextColumn += 1
      ScalarWriters.of(scalar, columns(nextColumn - 1), tolerance(place))
  }

  /** What to do instead of failing, if the feature here may be lost. */
  private def tolerance(place: Place): Option[() => Unit] =
    if (binding(place.path.head)) None else Some(() => loseFeature(place.path))

  /** The columns of a plan that is about to be given its writer. */
  private def nullsOf(plan: ValuePlan): Nulls =
    new Nulls(columns.slice(nextColumn, nextColumn + FileTypes.leaves(plan).size))

  /** What lists and maps share. */
  private final class ListStart(shape: ListShape, nulls: Nulls, place: Place) {
    val inside: Place = Place(place.path, place.definition + 1, place.repetition + 1)
    private val onMisfit = tolerance(place)

    /** Gives the number of elements. */
    def begin(items: ArrayData, repetition: Int): Int = {
      try shape.check(items)
      catch { case _: Misfit if onMisfit.nonEmpty => onMisfit.get() }
      if (items.numElements() == 0) nulls.write(repetition, place.definition)
      items.numElements()
    }
  }
}

private object RowShredder {

  /** Where a value lies, with the levels that Parquet records for all that encloses it. */
  private final case class Place(path: Vector[String], definition: Int, repetition: Int) {
    def child(field: String): Place = copy(path = path :+ field)
  }

  private final class Members(val writers: Array[ValueWriter], val ordinals: Array[Int]) {
    def write(row: SpecializedGetters, repetition: Int): Unit = {
      var index = 0
      while (index < writers.length) {
        writers(index).write(row, ordinals(index), repetition)
        index += 1
      }
    }
  }

  private final class Nulls(columns: Array[ColumnBuffer]) {
    def write(repetition: Int, definition: Int): Unit = columns.foreach(_.addNull(repetition, definition))
  }
}
