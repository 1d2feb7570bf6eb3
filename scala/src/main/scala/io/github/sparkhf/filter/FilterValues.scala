package io.github.sparkhf.filter

import java.math.{BigDecimal => JavaDecimal}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.filter.Condition.ColumnPath

/**
 * Values as conditions compare them: `Long` for booleans, integers, dates, times and durations in Spark's units,
 * `Double`, `java.math.BigDecimal`, and `UTF8String` for text and binary.
 */
object FilterValues {
  val ordering: Ordering[Any] = new Ordering[Any] {
    override def compare(left: Any, right: Any): Int = (left, right) match {
      case (a: Long, b: Long) => java.lang.Long.compare(a, b)
      case (a: Double, b: Double) => if (a == b) 0 else java.lang.Double.compare(a, b)
      case (a: UTF8String, b: UTF8String) => a.compareTo(b)
      case _ => decimal(left).compareTo(decimal(right))
    }
  }

  /** The type of a column or struct field, if the schema has it. */
  def typeAt(schema: DataType, path: ColumnPath): Option[DataType] = (schema, path) match {
    case (_, Nil) => Some(schema)
    case (struct: StructType, name :: rest) => struct.find(_.name == name).flatMap(f => typeAt(f.dataType, rest))
    case _ => None
  }

  /** Reads a value that is not null, if values of the type can be compared. */
  def getter(dataType: DataType): Option[(InternalRow, Int) => Any] = PartialFunction.condOpt(dataType) {
    case BooleanType => (row, i) => if (row.getBoolean(i)) 1L else 0L
    case ByteType => (row, i) => row.getByte(i).toLong
    case ShortType => (row, i) => row.getShort(i).toLong
    case IntegerType | DateType => (row, i) => row.getInt(i).toLong
    case LongType | TimestampType | SparkTypes.timestampNtz | _: DayTimeIntervalType => (row, i) => row.getLong(i)
    case FloatType => (row, i) => row.getFloat(i).toDouble
    case DoubleType => (row, i) => row.getDouble(i)
    case decimal: DecimalType => (row, i) => row.getDecimal(i, decimal.precision, decimal.scale).toJavaBigDecimal
    case StringType => (row, i) => row.getUTF8String(i)
    case BinaryType => (row, i) => UTF8String.fromBytes(row.getBinary(i))
  }

  /** The scalar, or null, as Spark holds a value of the type. */
  def toSpark(scalar: Any, dataType: DataType): Any = (scalar, dataType) match {
    case (whole: Long, BooleanType) => whole != 0
    case (whole: Long, ByteType) => whole.toByte
    case (whole: Long, ShortType) => whole.toShort
    case (whole: Long, IntegerType | DateType) => whole.toInt
    case (number: Double, FloatType) => number.toFloat
    case (number: JavaDecimal, decimal: DecimalType) => Decimal(number, decimal.precision, decimal.scale)
    case (bytes: UTF8String, BinaryType) => bytes.getBytes
    case _ => scalar
  }

  private def decimal(number: Any): JavaDecimal = number match {
    case whole: Long => JavaDecimal.valueOf(whole)
    case other => other.asInstanceOf[JavaDecimal]
  }
}
