package io.github.sparkhf.write.rewrite

import java.util.Locale

import scala.util.Try

import com.fasterxml.jackson.databind.node.ObjectNode
import com.fasterxml.jackson.databind.node.TextNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.types.FeatureJson

/** Brings the keys and values that other writers leave in a footer into line with an edit. */
private object FooterNotes {
  private val Pandas = "pandas"
  private val GeoParquet = "geo"

  /** Copies of the schema that their readers prefer to the file's own, and can do without. */
  private val OtherSchemas =
    Set("org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "avro.schema", "iceberg.schema")

  private val AboutTypesOrWriter =
    OtherSchemas ++ Set(FeatureJson.MetadataKey, "content_defined_chunking", "writer.model.name")

  /** Keys that say under which terms and by what the data was made, which no change of rows affects. */
  private val AboutOrigin = Set("license", "licence", "copyright", "citation", "homepage", "created_by", "generator") ++
    Set("pipeline", "version", "dataset_version", "pipeline_version", "schema_version")

  /** For a file with other values. A note that is not known may quote a removed value, or sum up the old ones. */
  def withoutValues(notes: Map[String, String]): Map[String, String] = {
    val harmless = notes.filter { case (key, _) => isAboutTypesOrWriter(key) || isAboutOrigin(key) }
    harmless ++ edited(notes, Pandas)(removeAttributes) ++ edited(notes, GeoParquet)(removeSummaries)
  }

  /**
   * For a file with the rows of all these. What each of them says holds for the whole, unless it counts their rows.
   */
  def ofJoined(files: Seq[OldFile]): Map[String, String] = {
    val first = files.head
    val shared = first.footer.properties.filter { case (key, value) =>
      files.forall(_.footer.properties.get(key).contains(value))
    }
    val rowCount = raw"(?<![\w.-])${first.rows}(?![\w.-])".r
    val withoutCounts = shared.filterNot { case (_, value) => Option(value).flatMap(rowCount.findFirstIn).nonEmpty }
    withoutValues(first.footer.properties).filter { case (key, _) =>
      shared.contains(key) || isAboutTypesOrWriter(key) || !isAboutOrigin(key)
    } ++ withoutCounts
  }

  /**
   * For a file with other columns.
   *
   * @param names
   *   the new name of each old column that keeps its type
   */
  def withColumns(notes: Map[String, String], names: Map[String, String]): Map[String, String] = {
    val geometries = parsed(notes, GeoParquet).toSeq.flatMap(_.path("columns").entries).map(_._1)
    val keepsGeometries = geometries.forall(name => names.get(name).contains(name))
    val outdated = if (keepsGeometries) OtherSchemas + Pandas else OtherSchemas + Pandas + GeoParquet
    notes -- outdated ++ edited(notes, Pandas)(describeColumns(_, names))
  }

  private def isAboutTypesOrWriter(key: String): Boolean =
    AboutTypesOrWriter(key) || key.startsWith("org.apache.spark.")

  private def isAboutOrigin(key: String): Boolean = AboutOrigin(key.toLowerCase(Locale.ROOT))

  /** Those of `DataFrame.attrs`, which may be anything. */
  private def removeAttributes(pandas: ObjectNode): Unit =
    if (pandas.path("attributes").size > 0) pandas.remove("attributes")

  private def removeSummaries(geo: ObjectNode): Unit =
    for ((_, column: ObjectNode) <- geo.path("columns").entries) {
      column.remove("bbox")
      column.putArray("geometry_types")
    }

  /** pandas infers the types of the columns that its note leaves out. */
  private def describeColumns(pandas: ObjectNode, names: Map[String, String]): Unit = {
    val columns = pandas.path("columns").items.collect { case column: ObjectNode => column }.flatMap { column =>
      val oldName = column.text("field_name").getOrElse(column.path("name").asText)
      names.get(oldName).map(name => if (name == oldName) column else column.put("name", name).put("field_name", name))
    }
    val indexes = pandas.path("index_columns").items.flatMap { index =>
      if (index.isTextual) names.get(index.asText).map(new TextNode(_)) else Option(index)
    }
    pandas.replace("columns", Json.array(columns))
    pandas.replace("index_columns", Json.array(indexes))
  }

  /** Nothing unless the note is a JSON object. It keeps its spelling if the edit changes nothing. */
  private def edited(notes: Map[String, String], key: String)(edit: ObjectNode => Unit): Option[(String, String)] =
    parsed(notes, key).map { before =>
      val after = before.deepCopy()
      edit(after)
      key -> (if (after == before) notes(key) else after.toString)
    }

  private def parsed(notes: Map[String, String], key: String): Option[ObjectNode] =
    notes.get(key).flatMap(text => Try(Json.parse(text)).toOption).collect { case note: ObjectNode => note }
}
