package io.github.sparkhf.formats.arrow

import java.io.IOException
import java.math.BigInteger

import com.google.flatbuffers.Table
import org.apache.arrow.flatbuf
import org.apache.arrow.flatbuf.Type
import org.apache.spark.sql.types._

import io.github.sparkhf.types.Conversion
import io.github.sparkhf.types.Conversion.Unchanged
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/** A file's fields, with the feature and the Spark type of each. */
private final class ArrowSchema(schema: flatbuf.Schema) {
  import ArrowSchema._

  private var fieldsSeen = 0

  if (schema.endianness != flatbuf.Endianness.Little) throw new IOException("it is big-endian")

  val fields: Vector[ArrowField] = Iterator.range(0, schema.fieldsLength).map(i => field(schema.fields(i), 0)).toVector

  /** What `datasets` noted in the file. */
  val embedded: Option[Features] = metadata(schema.customMetadataLength, schema.customMetadata(_: Int))
    .get(FeatureJson.MetadataKey)
    .flatMap(FeatureJson.fromFileMetadata)

  def features: Features = featuresOf(fields)

  def sparkType: StructType = FeatureTypes.annotate(structOf(fields), features)

  private def field(stored: flatbuf.Field, depth: Int): ArrowField = {
    fieldsSeen += 1
    if (depth > MaxDepth || fieldsSeen > MaxFields)
      throw new IOException(s"its schema is past the limit of $MaxDepth levels or $MaxFields fields")
    val name = Option(stored.name).getOrElse("")
    val children = Iterator.range(0, stored.childrenLength).map(i => field(stored.children(i), depth + 1)).toVector
    val extension = metadata(stored.customMetadataLength, stored.customMetadata(_: Int)).get("ARROW:extension:name")
    val dictionary = Option(stored.dictionary).map { encoding =>
      DictionaryUse(encoding.id, if (encoding.indexType == null) Int32 else numbersOf(encoding.indexType))
    }

    def details[T <: Table](table: T): T = {
      stored.`type`(table)
      table
    }
    def scalar(storage: Storage, dtype: DType, decode: Conversion = Unchanged) = {
      val feature = if (extension.contains("arrow.json")) Feature.Named("Json") else Feature.Value(dtype)
      new ArrowField(name, storage, feature, FeatureTypes.sparkType(feature), decode, Vector.empty, dictionary)
    }
    def temporal(dtype: DType.Temporal) = scalar(Storage.Numbers(dtype.bits / 8), dtype)
    def nested(storage: Storage, feature: Feature, sparkType: DataType) =
      new ArrowField(name, storage, feature, sparkType, Unchanged, children, dictionary)
    def list(storage: Storage, length: Option[Int] = None, large: Boolean = false) =
      nested(storage, Feature.ListOf(children.head.feature, length, large), ArrayType(children.head.sparkType))

    stored.typeType match {
      case Type.Null => scalar(Storage.Nulls, DType.Null)
      case Type.Bool => scalar(Storage.Bits, DType.Bool)
      case Type.Int =>
        val storage = numbersOf(details(new flatbuf.Int))
        scalar(storage, DType.Whole(8 * storage.width, storage.signed))
      case Type.FloatingPoint =>
        // The precisions half, single and double are numbered 0, 1 and 2.
        val width = 2 << details(new flatbuf.FloatingPoint).precision.toInt
        scalar(Storage.Numbers(width), DType.Floating(8 * width))
      case Type.Decimal =>
        val decimal = details(new flatbuf.Decimal)
        val dtype = DType.Exact(decimal.precision, decimal.scale, math.max(128, decimal.bitWidth))
        val decode = Conversion.toDecimal(dtype)((values, index) => new BigInteger(values.bytes(index).reverse))
        scalar(Storage.FixedBytes(decimal.bitWidth / 8), dtype, decode)
      case Type.Date => temporal(DType.Date(if (details(new flatbuf.Date).unit == flatbuf.DateUnit.DAY) 32 else 64))
      case Type.Time => temporal(DType.Time(DType.TimeUnits(details(new flatbuf.Time).unit.toInt)))
      case Type.Timestamp =>
        val timestamp = details(new flatbuf.Timestamp)
        temporal(DType.Timestamp(DType.TimeUnits(timestamp.unit.toInt), Option(timestamp.timezone).filter(_.nonEmpty)))
      case Type.Duration => temporal(DType.Duration(DType.TimeUnits(details(new flatbuf.Duration).unit.toInt)))
      case Type.Utf8 => scalar(Storage.Bytes(Int32), DType.Text())
      case Type.LargeUtf8 => scalar(Storage.Bytes(Int64), DType.Text(DType.Large))
      case Utf8View => scalar(Storage.Views, DType.Text(DType.View))
      case Type.Binary => scalar(Storage.Bytes(Int32), DType.Bytes())
      case Type.LargeBinary => scalar(Storage.Bytes(Int64), DType.Bytes(DType.Large))
      case BinaryView => scalar(Storage.Views, DType.Bytes(DType.View))
      case Type.FixedSizeBinary if extension.contains("arrow.uuid") =>
        scalar(Storage.FixedBytes(16), DType.Text(), Conversion.UuidToText)
      case Type.FixedSizeBinary =>
        val width = details(new flatbuf.FixedSizeBinary).byteWidth
        scalar(Storage.FixedBytes(width), DType.FixedBytes(width))
      case Type.List => list(Storage.Lists(Int32))
      case Type.LargeList => list(Storage.Lists(Int64), large = true)
      case Type.FixedSizeList =>
        val size = details(new flatbuf.FixedSizeList).listSize
        list(Storage.FixedLists(size), Some(size))
      case Type.Struct_ => nested(Storage.Structs, featuresOf(children), structOf(children))
      case Type.Map =>
        val entry = children.head
        val sparkType = MapType(entry.children(0).sparkType, entry.children(1).sparkType)
        nested(Storage.Lists(Int32), Feature.ListOf(entry.feature), sparkType)
      case _ =>
        throw new IOException(
          s"its column '$name' is a union, calendar interval, list view or run-end encoding, none of which is supported"
        )
    }
  }
}

private[formats] object ArrowSchema {
  def featuresOf(schema: flatbuf.Schema): Features = new ArrowSchema(schema).features

  private val MaxDepth = 100
  private val MaxFields = 1000000
  private val Int32 = Storage.Numbers(4)
  private val Int64 = Storage.Numbers(8)

  // Newer than the Arrow library of Spark 3.
  private val BinaryView: Byte = 23
  private val Utf8View: Byte = 24

  private def numbersOf(integer: flatbuf.Int) = Storage.Numbers(integer.bitWidth / 8, integer.isSigned)

  private def structOf(fields: Seq[ArrowField]) = StructType(fields.map(f => StructField(f.name, f.sparkType)))

  private def featuresOf(fields: Seq[ArrowField]): Features = Features(fields.map(field => field.name -> field.feature))

  private def metadata(count: Int, entry: Int => flatbuf.KeyValue): Map[String, String] =
    Iterator.range(0, count).map(entry).map(pair => pair.key -> pair.value).toMap
}
