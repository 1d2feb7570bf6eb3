package io.github.sparkhf.formats.parquet

import scala.collection.mutable

import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.formats.columns.ColumnMatcher
import io.github.sparkhf.formats.columns.FieldShape
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.types.Conversion

/** The readers and assemblers that give the wanted columns from one file. */
private final class Projection(file: FileSchema, columns: StructType, target: TargetSchema, fileName: String)
    extends ColumnMatcher[SchemaNode, Assembler](target, fileName) {
  private val opened = mutable.LinkedHashMap.empty[Int, LeafReader]

  val assemblers: Seq[Assembler] = matchColumns(file.root.fields, columns)

  /** The stored columns that must be read, in file order. */
  val readers: Vector[LeafReader] = Assembler.readersOf(assemblers)

  /** The file's node for a column or struct field, or nothing if the file lacks it. */
  def nodeAt(path: ColumnPath): Option[SchemaNode] = path.foldLeft(Option[SchemaNode](file.root)) {
    case (Some(struct: SchemaNode.Struct), name) => finder(struct.fields)(name)
    case (other, _) => other.map(_ => file.root)
  }

  override protected def shapeOf(node: SchemaNode): FieldShape[SchemaNode] = node match {
    case leaf: SchemaNode.Leaf => FieldShape.Scalar(leaf.kind.dtype, leaf.kind.decode)
    case SchemaNode.Struct(fields, _) => FieldShape.Struct(fields)
    case SchemaNode.Repeated(element, _, _) => FieldShape.Repeated(element)
  }

  override protected def typeOf(node: SchemaNode): DataType = node.sparkType

  override protected def missing(wanted: DataType): Assembler = new Assembler.Missing(wanted)

  override protected def scalar(node: SchemaNode, wanted: DataType, conversion: Conversion): Assembler =
    new Assembler.Scalar(wanted, source(node, Nil), conversion)

  override protected def struct(node: SchemaNode, wanted: DataType, fields: Seq[Assembler]): Assembler =
    new Assembler.Struct(wanted, fields, source(node, fields), node.levels)

  override protected def repeated(node: SchemaNode, wanted: DataType, parts: Seq[Assembler]): Assembler =
    new Assembler.Repeated(wanted, parts, source(node, parts), node.levels)

  /** A reader beneath the node, if possible one that is needed anyway. */
  private def source(node: SchemaNode, parts: Seq[Assembler]): LeafReader =
    parts.flatMap(_.reader).headOption.getOrElse {
      val leaf = node.leaves.head
      opened.getOrElseUpdate(leaf.column, new LeafReader(leaf))
    }
}
