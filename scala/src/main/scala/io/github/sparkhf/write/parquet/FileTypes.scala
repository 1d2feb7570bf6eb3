package io.github.sparkhf.write.parquet

import java.math.BigInteger

import org.apache.parquet.schema.LogicalTypeAnnotation
import org.apache.parquet.schema.MessageType
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName._
import org.apache.parquet.schema.Type
import org.apache.parquet.schema.Types

import io.github.sparkhf.common.Collections
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.DType._
import io.github.sparkhf.types.ValuePlan
import io.github.sparkhf.types.ValuePlan._

/** The Parquet types that columns are stored as. Every field is optional, as in the files that pyarrow writes. */
private object FileTypes {

  def schema(columns: Seq[Field]): MessageType = new MessageType("schema", Collections.toJava(types(columns)))

  /**
   * Mostly the dtype of the feature's Spark type, which `datasets` casts to the feature. So a file is still right if a
   * later row makes the column lose its feature, and Spark's own reader can read it.
   */
  def storedAs(scalar: Scalar): DType = (scalar.dtype, scalar.source) match {
    // Arrow cannot cast text to a time, and Parquet has no seconds.
    case (Time(unit), _) => Time(if (unit == Seconds) Millis else unit)
    // Counts and text may be finer than Spark's microseconds.
    case (time: Temporal, _: Whole | _: Text) if time.unit == Nanos => time
    case (dtype, _) => dtype.inSpark
  }

  /** The stored dtypes, in the order of the file's columns. */
  def leaves(plan: ValuePlan): Seq[DType] = plan match {
    case scalar: Scalar => Seq(storedAs(scalar))
    case Struct(_, fields, extras) => (fields ++ extras).flatMap(field => leaves(field.plan))
    case Items(_, element) => leaves(element)
    case Entries(_, key, value) => leaves(key) ++ leaves(value)
  }

  def isLong(stored: DType): Boolean = stored match {
    case time: Temporal => time.bits == 64
    case _ => stored == Whole(64)
  }

  /** The bytes that hold any number of this many digits, and its sign. */
  def decimalWidth(precision: Int): Int = BigInteger.TEN.pow(precision).bitLength / 8 + 1

  private def types(fields: Seq[Field]): Seq[Type] = fields.map(field => typeOf(field.name, field.plan))

  private def typeOf(name: String, plan: ValuePlan): Type = {
    def group(name: String, members: Seq[Type]): Type = Types.optionalGroup().addFields(members: _*).named(name)
    plan match {
      case scalar: Scalar => leaf(name, storedAs(scalar))
      case Struct(_, fields, extras) => group(name, types(fields ++ extras))
      case Items(_, element) => Types.optionalList().element(typeOf("element", element)).named(name)
      case Entries(_, key, value) =>
        Types.optionalList().element(group("element", Seq(typeOf("key", key), typeOf("value", value)))).named(name)
    }
  }

  private def leaf(name: String, stored: DType): Type = {
    def as(physical: PrimitiveTypeName, logical: LogicalTypeAnnotation = null, length: Int = 0): Type =
      Types.optional(physical).length(length).as(logical).named(name)
    def unitOf(time: Temporal) = time.unit match {
      case Millis => LogicalTypeAnnotation.TimeUnit.MILLIS
      case Micros => LogicalTypeAnnotation.TimeUnit.MICROS
      case _ => LogicalTypeAnnotation.TimeUnit.NANOS
    }
    val integer = if (isLong(stored)) INT64 else INT32
    stored match {
      case Bool => as(BOOLEAN)
      case Whole(bits, _) if bits < 32 => as(INT32, LogicalTypeAnnotation.intType(bits, true))
      case Floating(bits) => as(if (bits == 32) FLOAT else DOUBLE)
      case Exact(precision, scale, _) =>
        as(FIXED_LEN_BYTE_ARRAY, LogicalTypeAnnotation.decimalType(scale, precision), decimalWidth(precision))
      case _: Text => as(BINARY, LogicalTypeAnnotation.stringType())
      case _: Bytes => as(BINARY)
      case _: Date => as(INT32, LogicalTypeAnnotation.dateType())
      case time: Timestamp => as(INT64, LogicalTypeAnnotation.timestampType(time.zone.isDefined, unitOf(time)))
      case time: Time => as(integer, LogicalTypeAnnotation.timeType(false, unitOf(time)))
      case _ => as(integer)
    }
  }
}
