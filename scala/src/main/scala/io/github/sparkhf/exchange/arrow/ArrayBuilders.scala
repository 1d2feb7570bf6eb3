package io.github.sparkhf.exchange.arrow

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.HuggingFaceException.choices
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.StoredTypes

/** Finds the way from a Spark type to the Arrow layout in which `datasets` stores a feature. */
private object ArrayBuilders {
  private val MediaFields = StoredTypes.ofType(FeatureTypes.MediaType)

  /** Fails if no value of the type could fit. */
  def of(feature: Feature, declared: DataType, name: String): ArrayBuilder = {
    val source = stored(declared)
    val column = feature match {
      case Value(dtype) => ScalarReaders.column(dtype, source)
      case ClassLabel(names) => ScalarReaders.classLabel(names, source)
      case fields: Features => struct(fields, source, name)
      case ListOf(element, length, isLarge) =>
        elements(source, length)(of(element, _, name)).map { items =>
          length.fold[ArrayBuilder](new ListColumn(isLarge, items))(new FixedListColumn(_, items))
        }
      case named: Named if named.isMedia => media(named.kind, source, name)
      case Named("Json", _) => ScalarReaders.json(source)
      case Named(_, parameters) if parameters.has("shape") =>
        val shape = parameters.path("shape").items.map(size => Some(size).filter(_.isNumber).map(_.asInt))
        tensor(shape, Value(parameters.path("dtype").asText), source, name)
      case named: Named => Some(of(StoredTypes.ofType(FeatureTypes.sparkType(named)), source, name))
    }
    column.getOrElse {
      val wanted = feature match {
        case Value(dtype) => dtype
        case _ => FeatureJson.write(feature).toString.take(200)
      }
      throw new HuggingFaceException(
        s"Column '$name' holds ${source.simpleString}, which cannot become the feature $wanted. Change the feature, " +
          "or cast the column."
      )
    }
  }

  private def stored(declared: DataType): DataType = declared match {
    case custom: UserDefinedType[_] => stored(custom.sqlType)
    case _: CharType | _: VarcharType => StringType
    case other => other
  }

  /** Fields match by name. As in `datasets`, one that the rows lack is null. */
  private def struct(features: Features, source: DataType, name: String): Option[ArrayBuilder] = Some(source)
    .collect {
      case NullType => new StructType
      case fields: StructType => fields
    }
    .map { fields =>
      val names = fields.fieldNames.toSeq
      val extra = names.diff(features.names)
      if (extra.nonEmpty || features.names.distinct != features.names)
        throw new HuggingFaceException(
          s"Column '$name' has the fields ${choices(names)}, but its feature has ${choices(features.names.distinct)}. " +
            "Give each field a feature, and a name of its own."
        )
      val columns = features.fields.map { case (field, feature) =>
        val ordinal = names.indexOf(field)
        (of(feature, if (ordinal < 0) NullType else fields(ordinal).dataType, s"$name.$field"), ordinal)
      }
      val count = fields.length
      new StructColumn(columns, _.getStruct(_, count))
    }

  private def elements(source: DataType, length: Option[Int])(column: DataType => ArrayBuilder): Option[Elements] =
    source match {
      case NullType => elements(ArrayType(NullType), length)(column)
      case ArrayType(element, _) => Some(new Elements(column(element), _.getArray(_), length))
      case MapType(key, value, _) =>
        val entries: Reader[ArrayData] = { (from, at) =>
          val map = from.getMap(at)
          val (keys, values) = (map.keyArray(), map.valueArray())
          new GenericArrayData(Array.tabulate[Any](map.numElements()) { index =>
            InternalRow(keys.get(index, key), if (values.isNullAt(index)) null else values.get(index, value))
          })
        }
        Some(new Elements(column(new StructType().add("key", key).add("value", value)), entries, length))
      case _ => None
    }

  /** `datasets` stores these as lists of any length, and trusts that they have the shape. */
  private def tensor(
      shape: Seq[Option[Int]],
      element: Feature,
      source: DataType,
      name: String
  ): Option[ArrayBuilder] = {
    def depth(dataType: DataType): Int = dataType match {
      case ArrayType(inner, _) => 1 + depth(inner)
      case _ => 0
    }
    def nest(sizes: Seq[Option[Int]])(dataType: DataType): ArrayBuilder =
      if (sizes.isEmpty) of(element, dataType, name)
      else {
        val items = elements(dataType, sizes.head)(nest(sizes.tail)).get
        new ListColumn(false, if (sizes.size > 1) items.withoutNulls else items)
      }
    if (source == NullType || depth(source) == shape.size) Some(nest(shape)(source)) else None
  }

  private def media(kind: String, source: DataType, name: String): Option[ArrayBuilder] = {
    def made(bytes: Int, path: Int)(value: Reader[Any]): ArrayBuilder = new StructColumn(
      Seq(of(Value("binary"), BinaryType, name) -> bytes, of(Value("string"), StringType, name) -> path),
      (from, at) => InternalRow(value(from, at))
    )
    val encoded = if (kind == "Image") Media.png(source) else if (kind == "Audio") Media.wav(source) else None
    encoded.map(made(0, -1)).orElse {
      Some(source).collect {
        case BinaryType => made(0, -1)(_.getBinary(_))
        case _: StringType => made(-1, 0)(_.getUTF8String(_))
        case _: StructType | NullType => of(MediaFields, source, name)
      }
    }
  }
}
