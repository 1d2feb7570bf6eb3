package io.github.sparkhf.types

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Variants
import io.github.sparkhf.errors.HuggingFaceException.choices
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.ValuePlan._

/** No value of a column's type could fit its feature. The message is the cause alone; the caller knows the way out. */
final class TypeMismatch(cause: String) extends RuntimeException(cause)

/**
 * Finds the [[ValuePlan]] of a column, or throws a [[TypeMismatch]]. Fields are matched by name.
 *
 * @param isDeclared
 *   whether the user asked for the feature. If not, a column of another kind, such as text for numbers, or a struct
 *   that lacks a field, is more likely a mistake than a wish for a cast, and is refused
 */
final class ValuePlanner private (isDeclared: Boolean) {

  private def plan(source: DataType, feature: Feature, path: String): ValuePlan = (source, feature) match {
    case (custom: UserDefinedType[_], _) => plan(custom.sqlType, feature, path)
    case (_, fields: Features) =>
      val struct = source match {
        case own: StructType => own
        case NullType => new StructType
        case _ => throw mismatch(source, feature, path)
      }
      ValuePlanner.checkNames(struct, fields, s"column '$path'", "fields", mayLack = isDeclared || source == NullType)
      Struct(structReader(struct), members(struct, fields, path))
    case (_, list: ListOf) =>
      val shape = ListShape(list.length, list.large, isTensor = false, refusesNulls = false)
      (source, list.element) match {
        case (NullType, element) => Items(shape, plan(NullType, element, path))
        case (ArrayType(own, _), element) => Items(shape, plan(own, element, path))
        case (map: MapType, entry: Features) if entry.names == Seq("key", "value") =>
          Entries(shape, plan(map.keyType, entry.fields.head._2, path), plan(map.valueType, entry.fields.last._2, path))
        case _ => throw mismatch(source, feature, path)
      }
    case (_, Tensor(sizes, element)) =>
      tensor(source, sizes.toList, element, path).getOrElse(throw mismatch(source, feature, path))
    case (_, named: Named) if named.isMedia => media(source, named, path)
    case (_, named: Named) if named.isTranslation => plan(source, FeatureTypes.plain(named), path)
    case _ => scalar(source, feature).getOrElse(throw mismatch(source, feature, path))
  }

  private def structReader(struct: StructType): Reader[SpecializedGetters] = {
    val width = struct.length
    _.getStruct(_, width)
  }

  private def members(source: StructType, features: Features, path: String): Seq[Field] = {
    val ordinals = source.names.zipWithIndex.toMap
    features.fields.map { case (name, feature) =>
      val ordinal = ordinals.getOrElse(name, -1)
      Field(name, ordinal, plan(if (ordinal < 0) NullType else source(ordinal).dataType, feature, s"$path.$name"))
    }
  }

  private def tensor(source: DataType, sizes: List[Option[Int]], element: Feature, path: String): Option[ValuePlan] =
    sizes match {
      case Nil => scalar(source, element)
      case size :: inner =>
        val elements = source match {
          case NullType => tensor(NullType, inner, element, path)
          case ArrayType(own, _) => tensor(own, inner, element, path)
          case _ => None
        }
        elements.map(Items(ListShape(size, isLarge = false, isTensor = true, refusesNulls = inner.nonEmpty), _))
    }

  private def media(source: DataType, feature: Named, path: String): ValuePlan = {
    val parts = FeatureTypes.featuresOf(FeatureTypes.MediaType)
    def only(part: String)(value: Reader[Any]): ValuePlan = Struct(
      (from, at) => InternalRow(value(from, at)),
      members(StructType(Seq(FeatureTypes.MediaType(part))), parts, path)
    )
    val fileEncoder = feature.kind match {
      case "Image" => PngFiles.encoder(source)
      case "Audio" => WavFiles.encoder(source)
      case _ => None
    }
    (source, fileEncoder) match {
      case (_, Some(encode)) => only("bytes")(encode)
      case (BinaryType, _) => only("bytes")(_.getBinary(_))
      case (_: StringType, _) => only("path")(_.getUTF8String(_))
      case (NullType, _) => plan(NullType, parts, path)
      case (struct: StructType, _) if struct.names.exists(parts.names.contains) =>
        val extras = FeatureTypes.featuresOf(StructType(struct.filterNot(field => parts.names.contains(field.name))))
        Struct(structReader(struct), members(struct, parts, path), members(struct, extras, path))
      case _ => throw mismatch(source, feature, path)
    }
  }

  private def scalar(source: DataType, feature: Feature): Option[ValuePlan] =
    FeatureTypes.dtypeOf(feature).flatMap { dtype =>
      if (source == NullType) Some(Scalar(dtype, ScalarReader.of(dtype), Cast.Keep, dtype))
      else if (Variants.isVariant(source)) {
        val json = ScalarReader.bytes((from, at) => UTF8String.fromString(Variants.toJson(from, at)))
        val takesJson = FeatureTypes.isJson(feature) || isDeclared && dtype.isInstanceOf[DType.Text]
        if (takesJson) Some(Scalar(DType.Text(), json, Cast.Keep, dtype)) else None
      } else
        for {
          own <- DType.of(source) if isDeclared || isSameKind(own, feature, dtype)
          cast <- Casts.toFeature(own, feature, isDeclared)
        } yield Scalar(own, reader(own, dtype), cast, dtype)
    }

  /** A string that is stored as bytes need not be UTF-8. */
  private def reader(source: DType, stored: DType): ScalarReader = (source, stored) match {
    case (_: DType.Text, _: DType.Bytes | _: DType.FixedBytes) => ScalarReader.bytes(_.getUTF8String(_))
    case _ => ScalarReader.of(source)
  }

  private def isSameKind(source: DType, feature: Feature, dtype: DType): Boolean = (source, dtype.inSpark) match {
    case (_: DType.Text, _) if feature.isInstanceOf[ClassLabel] => true
    case (_: DType.Whole, _: DType.Numeric) | (_: DType.Exact, _: DType.Exact) => true
    case (DType.Floating(own), DType.Floating(wanted)) => own <= wanted
    // Spark reads its own older timestamps (INT96) as times in UTC, and `datasets` as nanoseconds without a zone.
    case (_: DType.Timestamp, _) if dtype == DType.Timestamp(DType.Nanos, None) => true
    case _ => source.sparkType == dtype.sparkType
  }

  private def mismatch(source: DataType, feature: Feature, path: String): TypeMismatch = {
    val wanted = FeatureTypes.sparkType(feature).simpleString
    val kind = feature match {
      case Value(dtype) if dtype.name != wanted => s" (${dtype.name})"
      case named: Named => s" (${named.kind})"
      case _: ClassLabel => " (ClassLabel)"
      case _ => ""
    }
    new TypeMismatch(s"column '$path' is ${source.simpleString} and not $wanted$kind")
  }
}

object ValuePlanner {

  /** The plans of all columns, in the order of the features. */
  def columns(schema: StructType, features: Features, isDeclared: String => Boolean): Seq[Field] = {
    checkNames(schema, features, "the DataFrame", "columns", mayLack = false)
    features.fields.map { case (name, feature) =>
      Field(
        name,
        schema.fieldIndex(name),
        new ValuePlanner(isDeclared(name)).plan(schema(name).dataType, feature, name)
      )
    }
  }

  /** As `columns`, for features that the user asked for. */
  def declaredColumns(schema: StructType, features: Features): Seq[Field] = {
    FeatureTypes.checkKnown(features)
    try columns(schema, features, _ => true)
    catch { case mismatch: TypeMismatch => throw ValueErrors.typeDoesNotFitFeature(mismatch.getMessage) }
  }

  /** For a scalar column: makes of each Spark value the one that is read back once it is written as the feature. */
  def readBack(source: DataType, feature: Feature): Any => Any = {
    val wanted = FeatureTypes.sparkType(feature)
    new ValuePlanner(isDeclared = true).scalar(source, feature) match {
      case Some(scalar: Scalar) if scalar.cast != Cast.Keep || source != wanted =>
        val read = scalar.converted.through(Casts.present(scalar.dtype), scalar.dtype.inSpark)
        value => ScalarReader.sparkValue(read.boxed(InternalRow(value), 0), wanted)
      case _ => identity
    }
  }

  private def checkNames(source: StructType, target: Features, owner: String, noun: String, mayLack: Boolean): Unit = {
    val extra = source.names.toSeq.diff(target.names)
    val missing = if (mayLack) target.names.diff(target.names.distinct) else target.names.diff(source.names.toSeq)
    val faults = Seq("has the extra" -> extra, "lacks the" -> missing).collect {
      case (fault, names) if names.nonEmpty => s"$fault $noun ${choices(names)}"
    }
    if (faults.nonEmpty) throw new TypeMismatch(s"$owner ${faults.mkString(" and ")}")
  }
}
