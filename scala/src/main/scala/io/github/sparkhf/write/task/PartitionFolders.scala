package io.github.sparkhf.write.task

import java.time.Instant
import java.time.LocalDate
import java.util.Objects

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._

import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.PathErrors
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.Misfit
import io.github.sparkhf.types.ValuePlanner

/** Finds the partition of each row. Travels to executors. */
final class PartitionFolders private (columns: Vector[(StructField, Int)], features: Features) extends Serializable {

  def tracker(): Tracker = new Tracker

  /** Follows rows that come grouped by partition. */
  final class Tracker {
    private val types = columns.map(_._1.dataType).toArray
    private val ordinals = columns.map(_._2).toArray
    private val values = Array.fill[AnyRef](columns.size)(PartitionFolders)

    /** Whether this row starts a partition. */
    def changesAt(row: InternalRow): Boolean = {
      var changed = false
      var index = 0
      while (index < values.length) {
        val value = if (row.isNullAt(ordinals(index))) null else row.get(ordinals(index), types(index))
        // Spark sorts -0.0 with 0.0, as `!=` has it, and one NaN with another, as `equals` has it.
        if (value != values(index) && !Objects.equals(value, values(index))) {
          values(index) = InternalRow.copyValue(value).asInstanceOf[AnyRef]
          changed = true
        }
        index += 1
      }
      changed
    }

    private val namers = columns.map { case (field, _) => namer(field) }

    def folders: String = Partitions.folders(columns.indices.map { index =>
      columns(index)._1.name -> Option(values(index)).map(namers(index))
    })
  }

  /** Folders name the values that the files hold, whatever type they came in, so that each value has one folder. */
  private def namer(field: StructField): Any => String = {
    val feature = features.get(field.name).getOrElse(FeatureTypes.ofType(field.dataType))
    val readBack = ValuePlanner.readBack(field.dataType, feature)
    value =>
      try PartitionFolders.text(FeatureTypes.sparkType(feature), readBack(value))
      catch {
        // The writer either stores such a value as it is, or fails with the column's name.
        case _: Misfit => PartitionFolders.text(field.dataType, value)
      }
  }
}

object PartitionFolders {
  val Unpartitioned: PartitionFolders = new PartitionFolders(Vector.empty, Features(Nil))

  def apply(schema: StructType, names: Seq[String], features: Features): PartitionFolders =
    new PartitionFolders(columns(schema, names), features)

  private def columns(schema: StructType, names: Seq[String]): Vector[(StructField, Int)] = names.toVector.map { name =>
    val field = schema(name)
    field.dataType match {
      case StringType | BooleanType | DateType | TimestampType | SparkTypes.timestampNtz | _: NumericType =>
      case other => throw PathErrors.cannotPartitionBy(name, other.simpleString)
    }
    field -> schema.fieldIndex(name)
  }

  private[write] def text(dataType: DataType, value: Any): String = (dataType, value) match {
    case (DateType, days: Int) => LocalDate.ofEpochDay(days.toLong).toString
    case (TimestampType | SparkTypes.timestampNtz, micros: Long) =>
      Instant.ofEpochSecond(micros / 1000000, micros % 1000000 * 1000).toString
    case (_, decimal: Decimal) => decimal.toJavaBigDecimal.stripTrailingZeros.toPlainString
    case (FloatType | DoubleType, number: Number) if number.doubleValue == 0 => "0.0"
    case _ => value.toString
  }
}
