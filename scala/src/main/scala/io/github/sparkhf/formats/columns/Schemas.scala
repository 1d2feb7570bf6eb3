package io.github.sparkhf.formats.columns

import org.apache.spark.sql.types._

import io.github.sparkhf.types.Casts
import io.github.sparkhf.types.DType

/** Combines the schemas of files, matching fields by name. */
object Schemas {

  /** The schema with the fields that only `other` has, and with `other`'s type wherever its own is the null type. */
  def complete(schema: StructType, other: StructType): StructType = combine(schema, other, (own, _) => own)

  /** As `complete`, but where the types differ the wider wins. */
  def widen(schema: StructType, other: StructType): StructType = combine(schema, other, wider)

  /** The schema with instants in place of its times, wherever `other` has instants. */
  def withInstantsOf(schema: StructType, other: StructType): StructType =
    combine(schema, other, (own, theirs) => if (Casts.isTimestamp(own) && theirs == TimestampType) theirs else own)

  def hasNullType(dataType: DataType): Boolean = dataType match {
    case struct: StructType => struct.exists(field => hasNullType(field.dataType))
    case ArrayType(element, _) => hasNullType(element)
    case MapType(_, value, _) => hasNullType(value)
    case _ => dataType == NullType
  }

  /** Any file may lack a field, so none can be promised. */
  def nullable(schema: StructType): StructType = {
    def loosen(dataType: DataType): DataType = dataType match {
      case struct: StructType => nullable(struct)
      case ArrayType(element, _) => ArrayType(loosen(element))
      case MapType(key, value, _) => MapType(loosen(key), loosen(value))
      case _ => dataType
    }
    StructType(schema.map(field => field.copy(dataType = loosen(field.dataType), nullable = true)))
  }

  /** The schema with the metadata that `other` has for the fields of the same name, at every depth. */
  def withMetadataOf(schema: StructType, other: StructType): StructType = {
    def within(own: DataType, theirs: DataType): DataType = (own, theirs) match {
      case (x: StructType, y: StructType) => withMetadataOf(x, y)
      case (x: ArrayType, y: ArrayType) => x.copy(elementType = within(x.elementType, y.elementType))
      case (x: MapType, y: MapType) => x.copy(valueType = within(x.valueType, y.valueType))
      case _ => own
    }
    val others = other.groupBy(_.name)
    StructType(schema.map { field =>
      others.get(field.name) match {
        case Some(Seq(theirs)) =>
          field.copy(dataType = within(field.dataType, theirs.dataType), metadata = theirs.metadata)
        case _ => field
      }
    })
  }

  private def combine(schema: StructType, other: StructType, scalar: (DataType, DataType) => DataType): StructType = {
    def both(a: DataType, b: DataType): DataType = (a, b) match {
      case (NullType, _) => b
      case (_, NullType) => a
      case (x: StructType, y: StructType) => combine(x, y, scalar)
      case (x: ArrayType, y: ArrayType) => ArrayType(both(x.elementType, y.elementType))
      case (x: MapType, y: MapType) => MapType(both(x.keyType, y.keyType), both(x.valueType, y.valueType))
      case _ => scalar(a, b)
    }
    val (own, others) = (schema.fieldNames.toSet, other.map(field => field.name -> field.dataType).toMap)
    val shared = schema.map { field =>
      if (others.contains(field.name)) field.copy(dataType = both(field.dataType, others(field.name))) else field
    }
    StructType(shared ++ other.filterNot(field => own(field.name)))
  }

  /** The type that holds the values of both, or else the first. */
  def wider(a: DataType, b: DataType): DataType = (a, b) match {
    case _ if Casts.keepsValues(b, a) => if (b == BinaryType) b else a
    case _ if Casts.keepsValues(a, b) => b
    case (FloatType | DoubleType, _: NumericType) | (_: NumericType, FloatType | DoubleType) => DoubleType
    case (_: NumericType, _: NumericType) =>
      val (x, y) = (asDecimal(a), asDecimal(b))
      val scale = math.max(x.scale, y.scale)
      val precision = math.max(x.precision - x.scale, y.precision - y.scale) + scale
      if (precision <= DecimalType.MAX_PRECISION) DecimalType(precision, scale) else StringType
    case (DateType, _) if Casts.isTimestamp(b) => b
    case (_: NumericType | BooleanType | DateType, StringType) | (BooleanType, _: NumericType) => b
    case (_, StringType) if Casts.isTimestamp(a) => b
    // DuckDB gives this type to a column of nulls, and no other value of it fits what is left here.
    case (IntegerType, _) if b != BooleanType => b
    case (_, _: StructType | _: ArrayType | _: MapType) if DType.of(a).nonEmpty => b
    case _ => a
  }

  private def asDecimal(dataType: DataType): DecimalType = dataType match {
    case decimal: DecimalType => decimal
    case _ => DecimalType(19, 0)
  }
}
