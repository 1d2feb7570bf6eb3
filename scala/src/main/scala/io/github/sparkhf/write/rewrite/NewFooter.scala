package io.github.sparkhf.write.rewrite

import scala.util.Try

import com.fasterxml.jackson.databind.node.ObjectNode
import com.fasterxml.jackson.databind.node.TextNode
import org.apache.arrow.vector.types.pojo
import org.apache.parquet.format.ColumnOrder
import org.apache.parquet.format.FileMetaData
import org.apache.parquet.format.KeyValue
import org.apache.parquet.format.TypeDefinedOrder

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.formats.parquet.ArrowHints
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.SchemaTree
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.ValuePlanner
import io.github.sparkhf.write.parquet.ArrowNote
import io.github.sparkhf.write.rewrite.ColumnLayout.Fresh
import io.github.sparkhf.write.rewrite.ColumnLayout.Stored

/** Makes the footer of a spliced file from the old one, but for its row groups. */
private final class NewFooter(old: Footer, layout: Layout) {
  import NewFooter._

  /** Nothing if the file has none, or one with types that this Spark's Arrow does not know. */
  private lazy val oldArrowFields: Option[Vector[pojo.Field]] = ArrowHints
    .withSchema(old.properties)(schema => Collections.fromJava(pojo.Schema.convertSchema(schema).getFields))
    .filter(_.map(_.getName) == layout.root.children.map(_.name))

  /** Only Arrow's schema can say that a column is a duration, and it must describe all columns or none. */
  def isPossible: Boolean =
    if (layout.keepsSchema || oldArrowFields.nonEmpty) true
    else ArrowHints.durations(old.properties).isEmpty && !layout.freshDTypes.exists(_.isInstanceOf[DType.Duration])

  /**
   * @param freshTrees
   *   the schemas of the fresh columns, by name
   * @param features
   *   of the dataset after the edit
   */
  def make(freshTrees: Map[String, SchemaTree], features: Features): FileMetaData =
    if (layout.keepsSchema) like(old)
    else {
      val trees = layout.columns.map {
        case stored: Stored => stored.tree
        case Fresh(column) => freshTrees(column.name)
      }
      val root = SchemaTree(layout.root.element.deepCopy().setNum_children(trees.size), trees)
      val own = Features(trees.map(tree => tree.name -> features.get(tree.name).get))
      val notes = old.properties -- OtherSchemas - PandasKey - ArrowNote.Key ++ pandasNote.map(PandasKey -> _) +
        (FeatureJson.MetadataKey -> FeatureJson.toFileMetadata(own))
      val entries = (notes ++ arrowNote(notes).map(ArrowNote.Key -> _)).toSeq.sorted
      like(old, root).setKey_value_metadata(Collections.toJava(entries.map { case (key, value) =>
        new KeyValue(key).setValue(value)
      }))
    }

  /** pyarrow takes the other notes from this one. */
  private def arrowNote(notes: Map[String, String]): Option[String] = oldArrowFields.map { oldFields =>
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
    ArrowNote.encode(new pojo.Schema(Collections.toJava(fields), metadata))
  }

  /** It describes only the columns that keep their types, under their new names. pandas infers the others. */
  private def pandasNote: Option[String] = {
    val names = layout.stored.map(stored => stored.column.origin.get -> stored.column.name).toMap
    val note = old.properties.get(PandasKey).flatMap(text => Try(Json.parse(text)).toOption)
    note.collect { case described: ObjectNode =>
      val columns = described.path("columns").items.collect { case column: ObjectNode => column }.flatMap { column =>
        val oldName = column.text("field_name").getOrElse(column.path("name").asText)
        names
          .get(oldName)
          .map(name => if (name == oldName) column else column.put("name", name).put("field_name", name))
      }
      val indexes = described.path("index_columns").items.flatMap { index =>
        if (index.isTextual) names.get(index.asText).map(new TextNode(_)) else Option(index)
      }
      described.replace("columns", Json.array(columns))
      described.replace("index_columns", Json.array(indexes))
      described.toString
    }
  }
}

private object NewFooter {
  private val PandasKey = "pandas"

  /** Copies of the schema that their readers prefer to the file's own, and can do without. */
  private val OtherSchemas =
    Seq("org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "avro.schema", "iceberg.schema")

  /** A footer with the schema, notes and writer of another. */
  def like(old: Footer): FileMetaData = like(old, SchemaTree.parse(Collections.fromJava(old.metadata.getSchema)))

  /**
   * The old writer stays named, since that decides whether readers believe the statistics of the chunks that it wrote.
   * Those of new chunks are right whatever readers believe.
   */
  private def like(old: Footer, root: SchemaTree): FileMetaData = {
    val footer = new FileMetaData()
      .setVersion(old.metadata.getVersion)
      .setSchema(Collections.toJava(root.elements))
      .setKey_value_metadata(old.metadata.getKey_value_metadata)
      .setCreated_by(old.metadata.getCreated_by)
    if (old.hasTypeOrder)
      footer.setColumn_orders(Collections.toJava(root.paths.map(_ => ColumnOrder.TYPE_ORDER(new TypeDefinedOrder))))
    footer
  }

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
