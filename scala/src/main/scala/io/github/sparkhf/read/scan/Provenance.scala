package io.github.sparkhf.read.scan

import org.apache.spark.sql.connector.catalog.{MetadataColumn => HiddenColumn}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition.ColumnPath

/** The hidden column `_metadata`. */
object Provenance extends HiddenColumn {
  val RowIndex: String = "row_index"

  override val name: String = "_metadata"

  override val dataType: StructType = new StructType()
    .add("file_path", StringType)
    .add(RowIndex, LongType)
    .add("config", StringType)
    .add("split", StringType)
    .add("revision", StringType)

  override def comment: String = "Where the row comes from"

  /** A dataset's own column of that name hides ours. */
  def isHiddenBy(schema: StructType): Boolean = schema.fieldNames.exists(_.equalsIgnoreCase(name))

  /** The fields that all rows of a file share. `revision` is null outside repos. */
  def constants(path: String, config: String, split: String, commit: Option[String]): Map[String, UTF8String] =
    Map("file_path" -> path, "config" -> config, "split" -> split, "revision" -> commit.orNull).map {
      case (field, text) => field -> UTF8String.fromString(text)
    }

  def bounds(constants: Map[String, UTF8String])(column: ColumnPath): Bounds = column match {
    case List(`name`, field) if constants.contains(field) => Bounds.exactly(constants(field))
    case _ => Bounds.Unknown
  }
}
