package io.github.sparkhf.read.parquet

import scala.collection.mutable

import org.apache.spark.sql.types._

import io.github.sparkhf.common.HuggingFaceException
import io.github.sparkhf.dataset.features.Feature
import io.github.sparkhf.dataset.features.FeatureTypes
import io.github.sparkhf.read.columns.Casts
import io.github.sparkhf.read.columns.Casts.LossyCast
import io.github.sparkhf.read.columns.Conversion
import io.github.sparkhf.read.filter.Condition.ColumnPath

/**
 * The dataset's schema, and how files are held to it. Travels to executors.
 *
 * @param isDeclared
 *   whether features or the user gave the types
 * @param isUsers
 *   whether the user gave it, so that it may leave columns out and spell them in another case
 */
private final case class TargetSchema(schema: StructType, isDeclared: Boolean, isUsers: Boolean)

/** Matches the wanted columns to one file's, by name, casting values and filling in nulls. */
private final class Projection(file: FileSchema, columns: StructType, target: TargetSchema, fileName: String) {
  private val opened = mutable.LinkedHashMap.empty[Int, LeafReader]

  if (!target.isUsers) refuseExtraFields(file.root, target.schema, Nil)

  val assemblers: Seq[Assembler] = fields(file.root, columns, target.schema, Nil)

  /** The stored columns that must be read, in file order. */
  val readers: Vector[LeafReader] = opened.values.toVector.sortBy(_.leaf.column)

  /** The file's node for a column or struct field, or nothing if the file lacks it. */
  def nodeAt(path: ColumnPath): Option[Node] = path.foldLeft(Option[Node](file.root)) {
    case (Some(struct: Node.Struct), name) => finder(struct)(name)
    case (other, _) => other.map(_ => file.root)
  }

  private def finder(struct: Node.Struct): String => Option[Node] = {
    val exact = struct.fields.toMap
    if (exact.size < struct.fields.size)
      throw new HuggingFaceException(s"File '$fileName' has two columns of the same name. Rewrite it with one renamed.")
    name =>
      exact.get(name).orElse(struct.fields.find(field => target.isUsers && field._1.equalsIgnoreCase(name)).map(_._2))
  }

  /** `whole` is the struct before Spark pruned it, which drops metadata. */
  private def fields(struct: Node.Struct, wanted: StructType, whole: DataType, path: ColumnPath): Seq[Assembler] = {
    val (find, declared) = (finder(struct), whole.asInstanceOf[StructType])
    wanted.map { field =>
      val original = declared(field.name)
      def labels = FeatureTypes.featureOf(original).toList.flatMap(labelsOf)
      find(field.name).fold[Assembler](new Assembler.Missing(field.dataType)) {
        assembler(_, field.dataType, original.dataType, path :+ field.name, () => labels)
      }
    }
  }

  private def assembler(
      node: Node,
      wanted: DataType,
      whole: DataType,
      path: ColumnPath,
      labels: () => Seq[String]
  ): Assembler = {
    def source(parts: Seq[Assembler]): LeafReader =
      parts.flatMap(_.reader).headOption.getOrElse(reader(node.leaves.head))
    (node, wanted, whole) match {
      case (leaf: Node.Leaf, _, _) if leaf.kind.sparkType == NullType => new Assembler.Missing(wanted)
      case (struct: Node.Struct, into: StructType, _) =>
        val parts = fields(struct, into, whole, path)
        new Assembler.Struct(wanted, parts, source(parts), node.levels)
      case (Node.Repeated(element, _, _), ArrayType(into, _), ArrayType(wholeElement, _)) =>
        val parts = Seq(assembler(element, into, wholeElement, path, labels))
        new Assembler.Repeated(wanted, parts, source(parts), node.levels)
      case (Node.Repeated(Node.Struct(Seq((_, key), (_, value)), _), _, _), into: MapType, wholeMap: MapType) =>
        val parts = Seq(
          assembler(key, into.keyType, wholeMap.keyType, path, labels),
          assembler(value, into.valueType, wholeMap.valueType, path, labels)
        )
        new Assembler.Repeated(wanted, parts, source(parts), node.levels)
      // A media feature may be stored as its bytes or its path alone.
      case (leaf: Node.Leaf, _: StructType, media: StructType) if media.fieldNames.toSet == Set("bytes", "path") =>
        val name = FeatureTypes.MediaType
          .find(_.dataType == leaf.kind.sparkType)
          .getOrElse(throw mismatch(node, whole, path))
          .name
        assembler(Node.Struct(Vector(name -> leaf), leaf.levels), wanted, whole, path, labels)
      case (leaf: Node.Leaf, _, _) => new Assembler.Scalar(wanted, reader(leaf), conversion(leaf, wanted, path, labels))
      case _ => throw mismatch(node, whole, path)
    }
  }

  private def conversion(leaf: Node.Leaf, wanted: DataType, path: ColumnPath, labels: () => Seq[String]): Conversion =
    if (Casts.keepsValues(leaf.kind.sparkType, wanted)) leaf.kind.conversion
    else {
      val cast = Casts.between(leaf.kind.sparkType, wanted, labels(), target.isDeclared)
      val both = leaf.kind.conversion.andThen(cast.getOrElse(throw mismatch(leaf, wanted, path)))
      values =>
        try both(values)
        catch {
          case lossy: LossyCast => throw mismatch(leaf, wanted, path, s", which cannot hold '${lossy.value.take(80)}'")
        }
    }

  private def reader(leaf: Node.Leaf): LeafReader = opened.getOrElseUpdate(leaf.column, new LeafReader(leaf))

  private def labelsOf(feature: Feature): Seq[String] = feature match {
    case Feature.ClassLabel(names) => names
    case list: Feature.ListOf => labelsOf(list.element)
    case _ => Nil
  }

  private def refuseExtraFields(node: Node, dataType: DataType, path: ColumnPath): Unit = (node, dataType) match {
    case (Node.Struct(stored, _), struct: StructType) =>
      val known = struct.map(field => field.name -> field.dataType).toMap
      for ((name, child) <- stored) known.get(name) match {
        case Some(inner) => refuseExtraFields(child, inner, path :+ name)
        case None =>
          throw new HuggingFaceException(
            s"File '$fileName' has the column '${(path :+ name).mkString(".")}', which the files that gave the schema " +
              s"lack. ${Projection.HowToMerge}, or choose the columns with spark.read.schema(...)."
          )
      }
    case (Node.Repeated(element, _, _), ArrayType(inner, _)) => refuseExtraFields(element, inner, path)
    case (Node.Repeated(Node.Struct(Seq(_, (_, value)), _), _, _), map: MapType) =>
      refuseExtraFields(value, map.valueType, path)
    case _ =>
  }

  private def mismatch(node: Node, wanted: DataType, path: ColumnPath, detail: String = ""): HuggingFaceException =
    new HuggingFaceException(
      s"Column '${path.mkString(".")}' of file '$fileName' is ${node.sparkType.simpleString}, but the dataset's schema " +
        s"has ${wanted.simpleString}$detail. " +
        (if (target.isUsers) "Change its type in spark.read.schema(...)."
         else s"${Projection.HowToMerge}, or choose a type with spark.read.schema(...).")
    )
}

private object Projection {
  private val HowToMerge = "Set the option mergeSchema=true to take the schema from all files"
}
