package io.github.sparkhf.write.rewrite

import org.apache.arrow.vector.types.pojo
import org.apache.parquet.format.ColumnOrder
import org.apache.parquet.format.FileMetaData
import org.apache.parquet.format.KeyValue
import org.apache.parquet.format.TypeDefinedOrder

import io.github.sparkhf.common.Collections
import io.github.sparkhf.formats.parquet.ArrowHints
import io.github.sparkhf.formats.parquet.Float16Type
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.SchemaTree
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.ValuePlanner
import io.github.sparkhf.write.parquet.ArrowNote
import io.github.sparkhf.write.rewrite.ColumnLayout.Fresh
import io.github.sparkhf.write.rewrite.ColumnLayout.Stored

/**
 * Makes the footer of a spliced file from the old one, but for its row groups.
 *
 * @param trueNotes
 *   the old keys and values that hold for the new file's rows
 */
private final class NewFooter(old: Footer, layout: Layout, trueNotes: Map[String, String]) {
  import NewFooter._

  /** Nothing if the file has none, or one with types that this Spark's Arrow does not know. */
  private lazy val oldArrowFields: Option[Vector[pojo.Field]] = ArrowHints
    .withSchema(old.properties)(schema => Collections.fromJava(pojo.Schema.convertSchema(schema).getFields))
    .filter(_.map(_.getName) == layout.root.children.map(_.name))

  /** All but Arrow's, which is made from these. */
  private val keptNotes = trueNotes - ArrowNote.Key

  private val keepsNotes = layout.keepsSchema && keptNotes == old.properties - ArrowNote.Key

  /** Only Arrow's schema can say that a column is a duration, and it must describe all columns or none. */
  def isPossible: Boolean =
    if (keepsNotes || oldArrowFields.nonEmpty) true
    else ArrowHints.durations(old.properties).isEmpty && !layout.freshDTypes.exists(_.isInstanceOf[DType.Duration])

  /**
   * @param freshTrees
   *   the schemas of the fresh columns, by name
   * @param features
   *   of the dataset after the edit
   */
  def make(freshTrees: Map[String, SchemaTree], features: Features): FileMetaData =
    if (keepsNotes) describing(layout.root, old.properties)
    else if (layout.keepsSchema) describing(layout.root, keptNotes ++ arrowNote(keptNotes))
    else {
      val trees = layout.columns.map {
        case stored: Stored => stored.tree
        case Fresh(column) => freshTrees(column.name)
      }
      val root = SchemaTree(layout.root.element.deepCopy().setNum_children(trees.size), trees)
      val own = Features(trees.map(tree => tree.name -> features.get(tree.name).get))
      val names = layout.stored.map(stored => stored.column.origin.get -> stored.column.name).toMap
      val notes =
        FooterNotes.withColumns(keptNotes, names) + (FeatureJson.MetadataKey -> FeatureJson.toFileMetadata(own))
      describing(root, notes ++ arrowNote(notes))
    }

  /**
   * The old writer stays named, since that decides whether readers believe the statistics of the chunks that it wrote.
   * Those of new chunks are right whatever readers believe.
   */
  private def describing(root: SchemaTree, notes: Map[String, String]): FileMetaData = {
    val entries = notes.toSeq.sorted.map { case (key, value) => new KeyValue(key).setValue(value) }
    val footer = new FileMetaData()
      .setVersion(old.metadata.getVersion)
      .setSchema(Collections.toJava(root.elements.map(Float16Type.restoredIn)))
      .setCreated_by(old.metadata.getCreated_by)
    if (entries.nonEmpty) footer.setKey_value_metadata(Collections.toJava(entries))
    if (old.hasTypeOrder)
      footer.setColumn_orders(Collections.toJava(root.paths.map(_ => ColumnOrder.TYPE_ORDER(new TypeDefinedOrder))))
    footer
  }

  /** It repeats the other notes, since pyarrow takes them from here. */
  private def arrowNote(notes: Map[String, String]): Option[(String, String)] = oldArrowFields.map { oldFields =>
    val encoding = layout.freshEncoding
    val freshFields = ArrowNote.fields(ValuePlanner.columns(encoding.schema, encoding.features, encoding.declared))
    val fields = layout.columns.map {
      case Fresh(column) => freshFields.find(_.getName == column.name).get
      case stored: Stored =>
        val field = if (stored.keepsLevels) oldFields(stored.position) else nullable(oldFields(stored.position))
        new pojo.Field(stored.column.name, field.getFieldType, field.getChildren)
    }
    val metadata = new java.util.TreeMap[String, String]
    for ((key, value) <- notes) metadata.put(key, value)
    ArrowNote.Key -> ArrowNote.encode(new pojo.Schema(Collections.toJava(fields), metadata))
  }
}

private object NewFooter {

  /** As the column's layout was changed: every field but the entries and keys of maps. */
  private def nullable(field: pojo.Field): pojo.Field = {
    def children(of: pojo.Field) = Collections.fromJava(of.getChildren)
    val members = field.getType match {
      case _: pojo.ArrowType.Map =>
        children(field).map { entry =>
          val parts = children(entry).take(1) ++ children(entry).drop(1).map(nullable)
          new pojo.Field(entry.getName, entry.getFieldType, Collections.toJava(parts))
        }
      case _ => children(field).map(nullable)
    }
    val kind = new pojo.FieldType(true, field.getType, field.getDictionary, field.getMetadata)
    new pojo.Field(field.getName, kind, Collections.toJava(members))
  }
}
