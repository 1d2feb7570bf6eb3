package io.github.sparkhf.types

import java.math.BigInteger

import org.apache.parquet.schema.LogicalTypeAnnotation
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit
import org.apache.parquet.schema.MessageType
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName._
import org.apache.parquet.schema.Type
import org.apache.parquet.schema.Types
import org.apache.spark.sql.types._

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.types.Feature._

/** The Parquet types that features are stored as. Every field is optional, as in the files that pyarrow writes. */
object StoredTypes {

  def schema(features: Features): MessageType = new MessageType("schema", Collections.toJava(fields(features)))

  /** The feature as a scalar, list or struct. */
  def plain(feature: Feature): Feature = feature match {
    case _: ClassLabel => Value("int64")
    case Named(_, parameters) if parameters.has("shape") =>
      val element: Feature = Value(parameters.path("dtype").asText)
      parameters.path("shape").items.foldRight(element) { (size, inner) =>
        ListOf(inner, Some(size.asInt).filter(_ > 0))
      }
    case named: Named => ofType(FeatureTypes.sparkType(named))
    case other => other
  }

  /** Whether `datasets` finds the feature in a file alone. It ignores one that it would have to cast the column to. */
  def isSelfDescribing(feature: Feature): Boolean = feature match {
    case Value(dtype) => !dtype.startsWith("duration") && ofType(FeatureTypes.sparkType(feature)) == feature
    case ListOf(element, length, large) => length.isEmpty && !large && isSelfDescribing(element)
    case Features(members) => members.forall(member => isSelfDescribing(member._2))
    case named: Named => named.isMedia || named.kind.startsWith("Translation")
    case _: ClassLabel => true
  }

  /** The feature that says no more than the type. */
  def ofType(dataType: DataType): Feature = FeatureTypes.featuresOf(new StructType().add("", dataType)).fields.head._2

  /** The bytes that hold any number of this many digits, and its sign. */
  def decimalBytes(precision: Int): Int = BigInteger.TEN.pow(precision).bitLength / 8 + 1

  private def fields(features: Features): Seq[Type] = features.fields.map { case (name, field) => stored(name, field) }

  private def stored(name: String, feature: Feature): Type = plain(feature) match {
    case members: Features => Types.optionalGroup().addFields(fields(members): _*).named(name)
    case ListOf(element, _, _) => Types.optionalList().element(stored("element", element)).named(name)
    case scalar =>
      def leaf(physical: PrimitiveTypeName, logical: LogicalTypeAnnotation = null, length: Int = 0): Type =
        Types.optional(physical).length(length).as(logical).named(name)
      (FeatureTypes.sparkType(scalar), scalar) match {
        case (_, Value(dtype)) if dtype.startsWith("timestamp") =>
          leaf(INT64, LogicalTypeAnnotation.timestampType(dtype.contains("tz="), TimeUnit.MICROS))
        case (BooleanType, _) => leaf(BOOLEAN)
        case (ByteType, _) => leaf(INT32, LogicalTypeAnnotation.intType(8, true))
        case (ShortType, _) => leaf(INT32, LogicalTypeAnnotation.intType(16, true))
        case (IntegerType | NullType, _) => leaf(INT32)
        case (DateType, _) => leaf(INT32, LogicalTypeAnnotation.dateType())
        case (LongType | _: DayTimeIntervalType, _) => leaf(INT64)
        case (FloatType, _) => leaf(FLOAT)
        case (DoubleType, _) => leaf(DOUBLE)
        case (StringType, _) => leaf(BINARY, LogicalTypeAnnotation.stringType())
        case (decimal: DecimalType, _) =>
          val logical = LogicalTypeAnnotation.decimalType(decimal.scale, decimal.precision)
          leaf(FIXED_LEN_BYTE_ARRAY, logical, decimalBytes(decimal.precision))
        case _ => leaf(BINARY)
      }
  }

  /** The scalar features, in the order of the file's columns. */
  def leaves(feature: Feature): Seq[Feature] = plain(feature) match {
    case Features(members) => members.flatMap(member => leaves(member._2))
    case ListOf(element, _, _) => leaves(element)
    case scalar => Seq(scalar)
  }
}
