package io.github.sparkhf.formats.parquet

import java.io.IOException

import scala.collection.mutable.ArrayBuffer

import org.apache.parquet.format.ConvertedType
import org.apache.parquet.format.FieldRepetitionType
import org.apache.parquet.format.SchemaElement

/** A schema as a footer spells it, which lists each element before its children. */
final case class SchemaTree(element: SchemaElement, children: Vector[SchemaTree]) {
  def name: String = element.getName

  def is(repetition: FieldRepetitionType): Boolean = element.getRepetition_type == repetition

  def isLeaf: Boolean = children.isEmpty && element.isSetType

  def isList: Boolean =
    element.getConverted_type == ConvertedType.LIST || Option(element.getLogicalType).exists(_.isSetLIST)

  def isMap: Boolean =
    Seq(ConvertedType.MAP, ConvertedType.MAP_KEY_VALUE).contains(element.getConverted_type) ||
      Option(element.getLogicalType).exists(_.isSetMAP)

  def elements: Vector[SchemaElement] = element +: children.flatMap(_.elements)

  /** For each leaf, the way to it, starting with this tree. */
  def paths: Vector[Vector[SchemaTree]] =
    if (isLeaf) Vector(Vector(this)) else children.flatMap(_.paths).map(this +: _)
}

object SchemaTree {

  /** Levels are kept in bytes. */
  private val MaxDepth = 120

  def parse(elements: Seq[SchemaElement]): SchemaTree = parse(elements.iterator, 0)

  private def parse(elements: Iterator[SchemaElement], depth: Int): SchemaTree = {
    if (depth > MaxDepth) throw new IOException(s"its schema is nested deeper than the limit of $MaxDepth levels")
    if (!elements.hasNext) throw new IOException("its schema ends early")
    val element = elements.next()
    val children = ArrayBuffer.empty[SchemaTree]
    while (children.size < element.getNum_children) children += parse(elements, depth + 1)
    SchemaTree(element, children.toVector)
  }
}
