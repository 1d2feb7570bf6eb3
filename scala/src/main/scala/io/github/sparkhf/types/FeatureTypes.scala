package io.github.sparkhf.types

import scala.util.Try

import org.apache.spark.sql.types._

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureJson.MetadataKey

/** Features as Spark types, and as the column metadata in which they travel from a read to a write. */
object FeatureTypes {
  val MediaType: StructType = new StructType().add("bytes", BinaryType).add("path", StringType)

  /** The dtype that a Spark type is written as. */
  private val Natural: Seq[(String, DataType)] = Seq(
    "null" -> NullType,
    "bool" -> BooleanType,
    "int8" -> ByteType,
    "int16" -> ShortType,
    "int32" -> IntegerType,
    "int64" -> LongType,
    "float32" -> FloatType,
    "float64" -> DoubleType,
    "string" -> StringType,
    "binary" -> BinaryType,
    "date32" -> DateType,
    "timestamp[us, tz=UTC]" -> TimestampType,
    "timestamp[us]" -> SparkTypes.timestampNtz
  )

  private val Scalars: Map[String, DataType] = Natural.toMap ++ Map(
    "uint8" -> ShortType,
    "uint16" -> IntegerType,
    "uint32" -> LongType,
    "uint64" -> DecimalType(20, 0),
    "float16" -> FloatType,
    "large_string" -> StringType,
    "string_view" -> StringType,
    "large_binary" -> BinaryType,
    "binary_view" -> BinaryType,
    "date64" -> DateType
  )

  private val Timestamp = """timestamp\[(?:s|ms|us|ns)(,\s*tz=.+)?\]""".r
  private val Time = """time(?:32|64)\[\w+\]""".r
  private val Duration = """duration\[\w+\]""".r
  private val Decimal = """decimal(?:32|64|128|256)\((\d{1,2}),\s*(-?\d{1,2})\)""".r
  private val FixedBinary = """fixed_size_binary\[\d+\]""".r
  private val Tensor = "Array([2-5])D".r

  /** The type that the reader presents the feature as. */
  def sparkType(feature: Feature): DataType = feature match {
    case Value(dtype) => scalarType(dtype).getOrElse(unknown(dtype))
    case ClassLabel(_) => LongType
    case ListOf(element, _, _) => ArrayType(sparkType(element))
    case Features(fields) => StructType(fields.map { case (name, field) => StructField(name, sparkType(field)) })
    case media: Named if media.isMedia => MediaType
    case Named("Json", _) => StringType
    case Named(Tensor(dimensions), parameters) =>
      val element = sparkType(value(parameters.path("dtype").asText))
      (1 to dimensions.toInt).foldLeft(element)((inner, _) => ArrayType(inner))
    case Named("Translation", parameters) =>
      StructType(parameters.path("languages").items.map(_.asText).sorted.map(StructField(_, StringType)))
    case Named("TranslationVariableLanguages", _) =>
      new StructType().add("language", ArrayType(StringType)).add("translation", ArrayType(StringType))
    case Named(kind, _) => unknown(kind)
  }

  /** The columns that the features describe, with their metadata. */
  def schemaOf(features: Features): StructType = annotate(sparkType(features).asInstanceOf[StructType], features)

  /** Whether a column of this type can hold the feature. Nullability and the order of fields do not matter. */
  def fits(feature: Feature, dataType: DataType): Boolean = Try(sparkType(feature)).toOption.exists(same(_, dataType))

  /** Puts each feature that fits its field, and says more than the field's type, in the field's metadata. */
  def annotate(schema: StructType, features: Features): StructType = StructType(schema.map { field =>
    features.get(field.name).fold(field) { feature =>
      val metadata = new MetadataBuilder().withMetadata(field.metadata).remove(MetadataKey)
      if (saysMore(feature) && fits(feature, field.dataType))
        metadata.putString(MetadataKey, FeatureJson.write(feature).toString)
      field.copy(dataType = annotateWithin(field.dataType, feature), metadata = metadata.build())
    }
  })

  /** The feature in the field's metadata, if it still fits. */
  def featureOf(field: StructField): Option[Feature] =
    Try(FeatureJson.read(Json.parse(field.metadata.getString(MetadataKey)))).toOption.filter(fits(_, field.dataType))

  /**
   * The features of a DataFrame that is to be written with Spark's own types: from the metadata where it still fits,
   * else from the type. A map counts as a list of `{key, value}`, and an interval as microseconds.
   */
  def featuresOf(schema: StructType): Features = Features(schema.map { field =>
    field.name -> featureOf(field).fold(fromType(field.dataType, field.name))(writable)
  })

  private[types] def scalarType(dtype: String): Option[DataType] = Scalars.get(dtype).orElse {
    Some(dtype).collect {
      case Timestamp(zone) => if (zone == null) SparkTypes.timestampNtz else TimestampType
      case Time() => StringType
      case Duration() => DayTimeIntervalType()
      case FixedBinary() => BinaryType
      case Decimal(digits, decimals) =>
        val (precision, scale) = (digits.toInt, decimals.toInt)
        if (precision > DecimalType.MAX_PRECISION || scale < 0 || scale > precision) StringType
        else DecimalType(precision, scale)
    }
  }

  private def annotateWithin(dataType: DataType, feature: Feature): DataType = (dataType, feature) match {
    case (struct: StructType, fields: Features) => annotate(struct, fields)
    case (array: ArrayType, list: ListOf) => array.copy(elementType = annotateWithin(array.elementType, list.element))
    case _ => dataType
  }

  /** The fields of a struct speak for themselves. */
  private def saysMore(feature: Feature): Boolean = feature match {
    case Value(dtype) => scalarType(dtype).exists(fromType(_, dtype) != feature)
    case ListOf(element, length, large) => length.isDefined || large || saysMore(element)
    case _: Features => false
    case _ => true
  }

  /** `datasets` casts a file to the features, so only those can stay that it reaches, unchanged, from Spark's type. */
  private def writable(feature: Feature): Feature = feature match {
    case Value(dtype @ (Time() | Duration() | "string_view" | "binary_view")) => fromType(sparkType(feature), dtype)
    case list: ListOf => list.copy(element = writable(list.element))
    case fields: Features => fields.map(writable)
    case other => other
  }

  private def fromType(dataType: DataType, column: String): Feature = dataType match {
    case struct: StructType => featuresOf(struct)
    case ArrayType(element, _) => ListOf(fromType(element, column))
    case MapType(key, item, _) =>
      ListOf(Features(Seq("key" -> fromType(key, column), "value" -> fromType(item, column))))
    case decimal: DecimalType => Value(s"decimal128(${decimal.precision}, ${decimal.scale})")
    case _: DayTimeIntervalType => Value("duration[us]")
    case _: StringType | _: CharType | _: VarcharType => Value("string")
    case custom: UserDefinedType[_] => fromType(custom.sqlType, column)
    case _ =>
      Natural.collectFirst { case (dtype, `dataType`) => Value(dtype) }.getOrElse {
        throw new HuggingFaceException(
          s"Column '$column' has the type ${dataType.simpleString}, which `datasets` cannot load. Cast it, to string " +
            "for example."
        )
      }
  }

  private def same(expected: DataType, actual: DataType): Boolean = (expected, actual) match {
    case (a: StructType, b: StructType) =>
      a.length == b.length && a.forall(field =>
        b.find(_.name == field.name).exists(f => same(field.dataType, f.dataType))
      )
    case (a: ArrayType, b: ArrayType) => same(a.elementType, b.elementType)
    case _ => expected == actual
  }

  private def unknown(name: String): Nothing =
    throw new HuggingFaceException(
      s"The feature type '$name' is unknown. Use one of `datasets`, such as string, int64, float32, Image or ClassLabel."
    )
}
