package io.github.sparkhf.formats.columns

import org.apache.spark.sql.types._

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.types.Casts
import io.github.sparkhf.types.Casts.LossyCast
import io.github.sparkhf.types.Conversion
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes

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
  final case class Scalar(conversion: Conversion) extends FieldShape[Nothing]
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
  import ColumnMatcher._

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
    if (exact.size < stored.size)
      throw new HuggingFaceException(s"File '$fileName' has two columns of the same name. Rewrite it with one renamed.")
    name => exact.get(name).orElse(stored.find(field => target.isUsers && field._1.equalsIgnoreCase(name)).map(_._2))
  }

  /** `whole` is the struct before Spark pruned it, which drops metadata. */
  private def fields(stored: Seq[(String, N)], wanted: StructType, whole: StructType, path: List[String]): Seq[A] = {
    val find = finder(stored)
    wanted.map { field =>
      val original = whole(field.name)
      def labels = FeatureTypes.featureOf(original).toList.flatMap(labelsOf)
      find(field.name).fold(missing(field.dataType)) {
        matched(_, field.dataType, original.dataType, path :+ field.name, () => labels)
      }
    }
  }

  private def matched(node: N, wanted: DataType, whole: DataType, path: List[String], labels: () => Seq[String]): A =
    (shapeOf(node), wanted, whole) match {
      case (FieldShape.Scalar(_), _, _) if typeOf(node) == NullType => missing(wanted)
      case (FieldShape.Struct(stored), into: StructType, all: StructType) =>
        struct(node, wanted, fields(stored, into, all, path))
      case (FieldShape.Repeated(element), ArrayType(into, _), ArrayType(wholeElement, _)) =>
        repeated(node, wanted, Seq(matched(element, into, wholeElement, path, labels)))
      case (FieldShape.Repeated(Entry(key, value)), into: MapType, all: MapType) =>
        val parts = Seq(
          matched(key, into.keyType, all.keyType, path, labels),
          matched(value, into.valueType, all.valueType, path, labels)
        )
        repeated(node, wanted, parts)
      // A media feature may be stored as its bytes or its path alone.
      case (FieldShape.Scalar(_), into: StructType, media: StructType)
          if media.fieldNames.toSet == Set("bytes", "path") =>
        val field = FeatureTypes.MediaType.find(_.dataType == typeOf(node)).getOrElse(throw mismatch(node, whole, path))
        struct(node, wanted, fields(Seq(field.name -> node), into, media, path))
      case (FieldShape.Scalar(own), _, _) => scalar(node, wanted, conversion(node, own, wanted, path, labels))
      case _ => throw mismatch(node, whole, path)
    }

  private object Entry {
    def unapply(node: N): Option[(N, N)] = Some(shapeOf(node)).collect {
      case FieldShape.Struct(Seq((_, key), (_, value))) =>
        (key, value)
    }
  }

  private def conversion(
      node: N,
      own: Conversion,
      wanted: DataType,
      path: List[String],
      labels: () => Seq[String]
  ): Conversion =
    if (Casts.keepsValues(typeOf(node), wanted)) own
    else {
      val cast = Casts.between(typeOf(node), wanted, labels(), target.isDeclared)
      val both = own.andThen(cast.getOrElse(throw mismatch(node, wanted, path)))
      values =>
        try both(values)
        catch {
          case lossy: LossyCast => throw mismatch(node, wanted, path, s", which cannot hold '${lossy.value.take(80)}'")
        }
    }

  private def refuseExtraFields(shape: FieldShape[N], dataType: DataType, path: List[String]): Unit =
    (shape, dataType) match {
      case (FieldShape.Struct(stored), struct: StructType) =>
        val known = struct.map(field => field.name -> field.dataType).toMap
        for ((name, child) <- stored) known.get(name) match {
          case Some(inner) => refuseExtraFields(shapeOf(child), inner, path :+ name)
          case None =>
            throw new HuggingFaceException(
              s"File '$fileName' has the column '${(path :+ name).mkString(".")}', which the files that gave the " +
                s"schema lack. $HowToMerge, or choose the columns with spark.read.schema(...)."
            )
        }
      case (FieldShape.Repeated(element), ArrayType(inner, _)) => refuseExtraFields(shapeOf(element), inner, path)
      case (FieldShape.Repeated(Entry(_, value)), map: MapType) =>
        refuseExtraFields(shapeOf(value), map.valueType, path)
      case _ =>
    }

  private def mismatch(node: N, wanted: DataType, path: List[String], detail: String = ""): HuggingFaceException =
    new HuggingFaceException(
      s"Column '${path.mkString(".")}' of file '$fileName' is ${typeOf(node).simpleString}, but the dataset's schema " +
        s"has ${wanted.simpleString}$detail. " +
        (if (target.isUsers) "Change its type in spark.read.schema(...)."
         else s"$HowToMerge, or choose a type with spark.read.schema(...).")
    )
}

private object ColumnMatcher {
  private val HowToMerge = "Set the option mergeSchema=true to take the schema from all files"

  private def labelsOf(feature: Feature): Seq[String] = feature match {
    case Feature.ClassLabel(names) => names
    case list: Feature.ListOf => labelsOf(list.element)
    case _ => Nil
  }
}
