package io.github.sparkhf.formats.parquet

import org.apache.parquet.format.FieldRepetitionType
import org.apache.parquet.format.SchemaElement
import org.apache.spark.sql.types._

import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/**
 * Where a node lies in Parquet's levels.
 *
 * @param repetition
 *   the lists around it
 * @param slot
 *   the definition level from which the innermost of them has an element here
 * @param present
 *   the definition level from which that element is not null
 */
final case class Levels(repetition: Int, slot: Int, present: Int) {
  def ofElements: Levels = Levels(repetition + 1, present + 1, present + 1)
}

/** A field of a Parquet file, with the many ways to write a list or map made one. */
sealed trait SchemaNode {
  def levels: Levels

  def sparkType: DataType = this match {
    case leaf: SchemaNode.Leaf => leaf.kind.sparkType
    case SchemaNode.Struct(fields, _) =>
      StructType(fields.map { case (name, node) => StructField(name, node.sparkType) })
    case SchemaNode.Repeated(SchemaNode.Struct(Seq((_, key), (_, value)), _), true, _) =>
      MapType(key.sparkType, value.sparkType)
    case SchemaNode.Repeated(element, _, _) => ArrayType(element.sparkType)
  }

  def leaves: Vector[SchemaNode.Leaf] = this match {
    case leaf: SchemaNode.Leaf => Vector(leaf)
    case SchemaNode.Struct(fields, _) => fields.flatMap(_._2.leaves)
    case SchemaNode.Repeated(element, _, _) => element.leaves
  }
}

object SchemaNode {
  final case class Leaf(column: Int, kind: LeafType, levels: Levels) extends SchemaNode

  final case class Struct(fields: Vector[(String, SchemaNode)], levels: Levels) extends SchemaNode

  /** A list, or a map, whose element is a struct of key and value. */
  final case class Repeated(element: SchemaNode, isMap: Boolean, levels: Levels) extends SchemaNode
}

final class FileSchema private (val root: SchemaNode.Struct, properties: Map[String, String]) {
  val leaves: Vector[SchemaNode.Leaf] = root.leaves

  private lazy val dictionaries = ArrowHints.dictionaries(properties).getOrElse(Set.empty[Int])

  def sparkType: StructType = root.sparkType.asInstanceOf[StructType]

  /** As `datasets` finds them without a card: those that it noted in the file where they fit, and else the types. */
  def features: Features = {
    val noted = properties.get(FeatureJson.MetadataKey).flatMap(FeatureJson.fromFileMetadata)
    val hinted = ArrowHints.features(properties)
    Features(root.fields.map { case (name, node) =>
      val own = noted.flatMap(_.get(name)).filter(FeatureTypes.fits(_, node.sparkType))
      name -> own.getOrElse(featureOf(node, hinted.flatMap(_.get(name))))
    })
  }

  /** Arrow's hint adds what Parquet cannot say. The unit of a time is always the stored one. */
  private def featureOf(node: SchemaNode, hint: Option[Feature]): Feature = (node, hint) match {
    case (SchemaNode.Struct(fields, _), _) =>
      val hints = hint.collect { case struct: Features => struct }
      Features(fields.map { case (name, field) => name -> featureOf(field, hints.flatMap(_.get(name))) })
    case (SchemaNode.Repeated(element, _, _), Some(list: Feature.ListOf)) =>
      list.copy(element = featureOf(element, Some(list.element)))
    case (SchemaNode.Repeated(element, _, _), _) => Feature.ListOf(featureOf(element, None))
    // pyarrow reads a dictionary of large strings back as one of ordinary strings.
    case (leaf: SchemaNode.Leaf, _) if leaf.kind.isBytes && dictionaries(leaf.column) => leaf.kind.feature
    case (leaf: SchemaNode.Leaf, _) =>
      (leaf.kind.feature, hint) match {
        case (Feature.Value(DType.Timestamp(unit, Some(_))), Some(Feature.Value(DType.Timestamp(_, Some(zone))))) =>
          Feature.Value(DType.Timestamp(unit, Some(zone)))
        case (Feature.Value(_: DType.Text), Some(text @ Feature.Value(_: DType.Text))) => text
        case (Feature.Value(_: DType.Bytes), Some(bytes @ Feature.Value(_: DType.Bytes))) => bytes
        case (own, _) => own
      }
  }
}

object FileSchema {

  def apply(elements: Vector[SchemaElement], properties: Map[String, String]): FileSchema = {
    val durations = ArrowHints.durations(properties)
    val marks = new WriterMarks(properties)
    var columns = 0

    def field(tree: SchemaTree, parent: Levels): SchemaNode =
      if (tree.is(FieldRepetitionType.REPEATED))
        SchemaNode.Repeated(value(tree, parent.ofElements), isMap = false, parent)
      else value(tree, if (tree.is(FieldRepetitionType.OPTIONAL)) parent.copy(present = parent.present + 1) else parent)

    def struct(tree: SchemaTree, levels: Levels): SchemaNode.Struct = {
      val fields = tree.children.map(child => child.name -> field(child, levels))
      SchemaNode.Struct(fields.filter(_._2.leaves.nonEmpty), levels)
    }

    def value(tree: SchemaTree, levels: Levels): SchemaNode = tree.children match {
      case _ if tree.isLeaf =>
        columns += 1
        val durationUnit = if (marks.isDuration(tree.element)) Some(DType.Micros) else durations.get(columns - 1)
        SchemaNode.Leaf(columns - 1, marks.inGregorianCalendar(LeafType(tree.element, durationUnit)), levels)
      case Seq(entry) if entry.is(FieldRepetitionType.REPEATED) && (tree.isList || tree.isMap) =>
        val inner = levels.ofElements
        // Old writers left out the level between a list and its element.
        val isElement =
          entry.children.size != 1 || tree.isList && (entry.children.head.is(FieldRepetitionType.REPEATED) ||
            entry.name == "array" || entry.name == s"${tree.name}_tuple")
        if (tree.isMap && entry.children.size == 2) SchemaNode.Repeated(struct(entry, inner), isMap = true, levels)
        else
          SchemaNode.Repeated(
            if (isElement) value(entry, inner) else field(entry.children.head, inner),
            isMap = false,
            levels
          )
      case _ => struct(tree, levels)
    }

    new FileSchema(struct(SchemaTree.parse(elements), Levels(0, 0, 0)), properties)
  }
}
