package io.github.sparkhf.write.rewrite

import org.apache.parquet.format.FieldRepetitionType
import org.apache.parquet.format.Type
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Collections
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.formats.parquet.FileSchema
import io.github.sparkhf.formats.parquet.Float16Type
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.SchemaTree
import io.github.sparkhf.formats.parquet.WriterMarks
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.Misfit
import io.github.sparkhf.types.ValuePlanner
import io.github.sparkhf.write.parquet.ParquetEncoding

/** How a column of a spliced file is made. */
private sealed trait ColumnLayout {
  def column: NewColumn
}

private object ColumnLayout {

  /**
   * From the chunks of an old column, in the type that the file has for it.
   *
   * @param position
   *   among the old file's columns
   */
  final case class Stored(column: NewColumn, position: Int, tree: SchemaTree, leaves: Vector[StoredLeaf])
      extends ColumnLayout {
    def keepsLevels: Boolean = leaves.forall(_.keepsLevels)
  }

  /** From Spark's values, in the type that a plain write would give it. */
  final case class Fresh(column: NewColumn) extends ColumnLayout
}

/** Decides, for one file and its edits, which old columns can stay in their stored types. */
private final class Layout(
    job: RewriteJob,
    encoding: ParquetEncoding,
    file: DataFile,
    footer: Footer,
    edits: EditList
) {
  import ColumnLayout._

  val root: SchemaTree = SchemaTree.parse(Collections.fromJava(footer.metadata.getSchema))

  private val positions = root.children.map(_.name).zipWithIndex.toMap
  private val oldNodes = footer.schema.root.fields.toMap
  private val marks = new WriterMarks(footer.properties)

  if (positions.size < root.children.size) throw ValueErrors.repeatedColumnInFile(file.path)
  for (name <- oldNodes.keySet -- job.oldNames) throw ValueErrors.columnNotInSchema(file.path, name)

  /** In the order of the new file. A column that the file lacks, and that no edit touches, is left out. */
  val columns: Vector[ColumnLayout] = {
    val all = job.columns.toVector.flatMap(layoutOf)
    if (job.keepsColumns) all.sortBy(layout => positions.getOrElse(layout.column.name, Int.MaxValue)) else all
  }

  val stored: Vector[Stored] = columns.collect { case column: Stored => column }
  val fresh: Vector[NewColumn] = columns.collect { case Fresh(column) => column }

  val keepsSchema: Boolean = job.keepsColumns && fresh.isEmpty && stored.forall(_.keepsLevels)

  /** The encoding of the fresh columns alone. */
  lazy val freshEncoding: ParquetEncoding = narrowed(fresh)

  def freshDTypes: Seq[DType] = dtypes(freshEncoding.features)

  /** Whether the footer's library and the file's conventions allow the new columns beside the old ones. */
  def isPossible: Boolean = {
    val knowsTypes = stored.flatMap(_.tree.elements).forall { field =>
      !field.isSetLogicalType || field.getLogicalType.isSet || Float16Type.isLostIn(field)
    }
    val mixesCalendars = marks.hasLegacyCalendar(Type.INT64) && freshDTypes.exists(isDate)
    columns.nonEmpty && knowsTypes && !mixesCalendars
  }

  def mayRemoveValuesOf(leaf: StoredLeaf): Boolean = !edits.deleted.isEmpty || leaf.updates.nonEmpty

  /** Whether the new file has every value of the old one. */
  def keepsValues: Boolean = stored.size == root.children.size && !stored.flatMap(_.leaves).exists(mayRemoveValuesOf)

  private def layoutOf(column: NewColumn): Option[ColumnLayout] = {
    val isUpdated = column.isUpdated && !edits.updated.isEmpty
    column.origin.filter(oldNodes.contains) match {
      case None if column.isKept && !isUpdated => None
      case Some(origin) if column.keepsType =>
        val position = positions(origin)
        val tree = root.children(position)
        if (!isUpdated) {
          val leaves = oldNodes(origin).leaves.map(StoredLeaf.unchanged)
          Some(Stored(column, position, renamed(tree, column.name), leaves))
        } else {
          val asItIs = holdingUpdates(column, position, tree)
          asItIs.orElse(holdingUpdates(column, position, optional(tree))).orElse(Some(Fresh(column)))
        }
      case _ => Some(Fresh(column))
    }
  }

  /** The old column in this layout, if that can hold every new value. */
  private def holdingUpdates(column: NewColumn, position: Int, tree: SchemaTree): Option[Stored] = {
    val oldTree = root.children(position)
    val oldNode = oldNodes(oldTree.name)
    val node =
      if (tree eq oldTree) oldNode
      else {
        val elements = root.copy(children = root.children.updated(position, tree)).elements
        FileSchema(elements, footer.properties).root.fields.toMap.apply(tree.name)
      }
    val alone = narrowed(Seq(column))
    val plan = ValuePlanner.columns(alone.schema, alone.features, alone.declared).head.plan
    def newValues() = edits.valuesOf(column.name).get

    try {
      if (node.leaves.exists(leaf => marks.hasLegacyCalendar(leaf.kind.stored) && isDate(leaf.kind.dtype)))
        throw new Misfit("the file has another calendar")
      val shredders = node.leaves.map(new LeafShredder(node, plan, _))
      val values = newValues()
      edits.updated.stream.forEach { row =>
        val value = values.at(row)
        shredders.foreach(_(value))
      }
      val levels = oldTree.paths.zip(tree.paths).map { case (before, after) => newDefinitions(before, after) }
      val leaves = shredders.indices.map { index =>
        new StoredLeaf(oldNode.leaves(index), levels(index), Some(() => new LeafUpdates(newValues(), shredders(index))))
      }
      Some(Stored(column, position, renamed(tree, column.name), leaves.toVector))
    } catch { case _: Misfit => None }
  }

  private def narrowed(columns: Seq[NewColumn]): ParquetEncoding = encoding.copy(
    schema = StructType(columns.map(column => job.plan.schema(column.name))),
    features = Features(columns.map(column => column.name -> encoding.features.get(column.name).get))
  )

  private def renamed(tree: SchemaTree, name: String): SchemaTree =
    if (tree.name == name) tree else tree.copy(element = tree.element.deepCopy().setName(name))

  /** With every required field optional, but for the keys of maps. */
  private def optional(tree: SchemaTree): SchemaTree = {
    val children = tree.children match {
      case Seq(entry @ SchemaTree(_, key +: values)) if tree.isMap =>
        Vector(entry.copy(children = key +: values.map(optional)))
      case fields => fields.map(optional)
    }
    if (!tree.is(FieldRepetitionType.REQUIRED)) tree.copy(children = children)
    else SchemaTree(tree.element.deepCopy().setRepetition_type(FieldRepetitionType.OPTIONAL), children)
  }

  /** For each definition level on the way to a leaf, the one that means the same on the new way. */
  private def newDefinitions(before: Seq[SchemaTree], after: Seq[SchemaTree]): Array[Int] = {
    def levels(path: Seq[SchemaTree]) =
      path.scanLeft(0)((level, tree) => if (tree.is(FieldRepetitionType.REQUIRED)) level else level + 1)
    val (old, now) = (levels(before), levels(after))
    Array.tabulate(old.last + 1)(level => now(old.lastIndexOf(level)))
  }

  private def isDate(dtype: DType): Boolean = dtype.isInstanceOf[DType.Date] || dtype.isInstanceOf[DType.Timestamp]

  private def dtypes(feature: Feature): Seq[DType] = FeatureTypes.plain(feature) match {
    case Feature.Value(dtype) => Seq(dtype)
    case list: Feature.ListOf => dtypes(list.element)
    case struct: Features => struct.fields.flatMap(field => dtypes(field._2))
    case _ => Nil
  }
}
