package io.github.sparkhf.formats.columns

import org.apache.spark.sql.types._

import io.github.sparkhf.compat.Variants
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types._

/**
 * The dataset's schema, and how files are held to it. Travels to executors.
 *
 * @param isDeclared
 *   whether features or the user gave the types
 * @param isUsers
 *   whether the user gave it, so that it may leave columns out and spell them in another case
 */
final case class TargetSchema(schema: StructType, isDeclared: Boolean, isUsers: Boolean)

/** What a field of a file is made of. A map is a list of structs of key and value. */
sealed trait FieldShape[+N]

object FieldShape {

  /** @param decode from what the file stores to the form that the dtype has in memory */
  final case class Scalar(dtype: DType, decode: Conversion) extends FieldShape[Nothing]
  final case class Struct[N](fields: Seq[(String, N)]) extends FieldShape[N]
  final case class Repeated[N](element: N) extends FieldShape[N]
}

/**
 * Matches the wanted columns to one file's, by name, casting values and filling in nulls.
 *
 * @tparam N
 *   a field of the file
 * @tparam A
 *   what fills a column
 */
abstract class ColumnMatcher[N, A](target: TargetSchema, fileName: String) {

  protected def shapeOf(node: N): FieldShape[N]

  protected def typeOf(node: N): DataType

  protected def missing(wanted: DataType): A

  protected def scalar(node: N, wanted: DataType, conversion: Conversion): A

  /** `node` is a scalar if it is the one field that the file has of the struct. */
  protected def struct(node: N, wanted: DataType, fields: Seq[A]): A

  /** @param parts the element of an array, or the key and value of a map */
  protected def repeated(node: N, wanted: DataType, parts: Seq[A]): A

  protected final def matchColumns(stored: Seq[(String, N)], columns: StructType): Seq[A] = {
    if (!target.isUsers) refuseExtraFields(FieldShape.Struct(stored), target.schema, Nil)
    fields(stored, columns, target.schema, Nil)
  }

  protected final def finder(stored: Seq[(String, N)]): String => Option[N] = {
    val exact = stored.toMap
    if (exact.size < stored.size) throw ValueErrors.repeatedColumnInFile(fileName)
    name => exact.get(name).orElse(stored.find(field => target.isUsers && field._1.equalsIgnoreCase(name)).map(_._2))
  }

  /** `whole` is the struct before Spark pruned it, which drops metadata. */
  private def fields(stored: Seq[(String, N)], wanted: StructType, whole: StructType, path: List[String]): Seq[A] = {
    val find = finder(stored)
    wanted.map { field =>
      val original = whole(field.name)
      def feature = FeatureTypes.featureOf(original)
      find(field.name) match {
        case Some(node) => matched(node, field.dataType, original.dataType, path :+ field.name, () => feature)
        case None => missing(field.dataType)
      }
    }
  }

  /** The feature is parsed only if a value has to be cast. */
  private def matched(
      node: N,
      wanted: DataType,
      whole: DataType,
      path: List[String],
      feature: () => Option[Feature]
  ): A =
    (shapeOf(node), wanted, whole) match {
      case (FieldShape.Scalar(DType.Null, _), _, _) => missing(wanted)
      case (FieldShape.Struct(stored), into: StructType, all: StructType) =>
        struct(node, wanted, fields(stored, into, all, path))
      case (FieldShape.Repeated(element), ArrayType(into, _), ArrayType(wholeElement, _)) =>
        repeated(node, wanted, Seq(matched(element, into, wholeElement, path, () => feature().map(elementOf))))
      case (FieldShape.Repeated(Entry(key, value)), into: MapType, all: MapType) =>
        val parts = Seq(
          matched(key, into.keyType, all.keyType, path, () => None),
          matched(value, into.valueType, all.valueType, path, () => None)
        )
        repeated(node, wanted, parts)
      // A media feature may be stored as its bytes or its path alone.
      case (FieldShape.Scalar(_: DType.Text | _: DType.Bytes, _), into: StructType, all: StructType) if isMedia(all) =>
        val part = if (typeOf(node) == BinaryType) "bytes" else "path"
        struct(node, wanted, fields(Seq(part -> node), into, all, path))
      case (FieldShape.Scalar(dtype, decode), _, _) =>
        scalar(node, wanted, reported(decode.andThen(conversion(dtype, wanted, feature)), node, whole, path))
      case _ => throw mismatch(node, whole, path, None)
    }

  private object Entry {
    def unapply(node: N): Option[(N, N)] = shapeOf(node) match {
      case FieldShape.Struct(Seq((_, key), (_, value))) => Some((key, value))
      case _ => None
    }
  }

  private def elementOf(feature: Feature): Feature = FeatureTypes.plain(feature) match {
    case list: Feature.ListOf => list.element
    case _ => feature
  }

  private def isMedia(struct: StructType): Boolean = FeatureTypes.MediaType.names.forall(struct.names.contains)

  private def conversion(stored: DType, wanted: DataType, feature: () => Option[Feature]): Conversion =
    if (Casts.keepsValues(stored.sparkType, wanted)) Conversion.presenting(stored)
    else
      cast(stored, wanted, feature()) match {
        case Some(found) => Conversion.of(found, stored.isBytes, Values.areBytes(wanted))
        // Some writers give a column of nulls an arbitrary type, so only a value is an error.
        case None => values => if (values.size > 0) throw new Misfit("no value of the one fits the other")
      }

  private def cast(stored: DType, wanted: DataType, feature: Option[Feature]): Option[Cast] = feature match {
    case _ if Variants.isVariant(wanted) =>
      Casts.toFeature(stored, Feature.Named("Json"), isDeclared = true).map(_.andThen(PackedVariants.FromJson))
    // A schema in Spark's terms does not say which unit a number counts.
    case None if target.isUsers && stored.isInstanceOf[DType.Whole] && Casts.isTimestamp(wanted) => None
    // What the first file happens to store does not bind the others.
    case Some(_: Feature.Value) if !target.isDeclared => Casts.toSpark(stored, wanted, None, isDeclared = false)
    case _ => Casts.toSpark(stored, wanted, feature.filter(FeatureTypes.fits(_, wanted)), target.isDeclared)
  }

  private def reported(conversion: Conversion, node: N, wanted: DataType, path: List[String]): Conversion =
    if (conversion eq Conversion.Unchanged) conversion
    else
      values =>
        try conversion(values)
        catch { case misfit: Misfit => throw mismatch(node, wanted, path, Some(misfit.reason)) }

  private def refuseExtraFields(shape: FieldShape[N], dataType: DataType, path: List[String]): Unit =
    (shape, dataType) match {
      case (FieldShape.Struct(stored), struct: StructType) =>
        val known = struct.map(field => field.name -> field).toMap
        for ((name, child) <- stored) known.get(name) match {
          case Some(field) if !holdsMedia(field) => refuseExtraFields(shapeOf(child), field.dataType, path :+ name)
          case Some(_) =>
          case None => throw ValueErrors.columnNotInSchema(fileName, (path :+ name).mkString("."))
        }
      case (FieldShape.Repeated(element), ArrayType(inner, _)) => refuseExtraFields(shapeOf(element), inner, path)
      case (FieldShape.Repeated(Entry(_, value)), map: MapType) =>
        refuseExtraFields(shapeOf(value), map.valueType, path)
      case _ =>
    }

  /** As in `datasets`, what only some files store beside the bytes and the path of media is no error. */
  private def holdsMedia(field: StructField): Boolean = {
    def within(feature: Feature): Boolean = feature match {
      case list: Feature.ListOf => within(list.element)
      case named: Feature.Named => named.isMedia
      case _ => false
    }
    DType.of(field.dataType).isEmpty && FeatureTypes.featureOf(field).exists(within)
  }

  private def mismatch(node: N, wanted: DataType, path: List[String], reason: Option[String]): Exception =
    ValueErrors.storedTypeDoesNotFit(
      fileName,
      path.mkString("."),
      typeOf(node).simpleString,
      wanted.simpleString,
      reason,
      target.isUsers
    )
}
