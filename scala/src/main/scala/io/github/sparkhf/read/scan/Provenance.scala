package io.github.sparkhf.read.scan

import org.apache.spark.sql.connector.catalog.{MetadataColumn => HiddenColumn}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition.ColumnPath

/** The hidden column that says where a row comes from. */
final class Provenance(override val name: String) extends HiddenColumn {
  override def dataType: DataType = Provenance.dataType

  // Spark takes only a column without nulls as the id of a row that a statement changes.
  override def isNullable: Boolean = false

  override def comment: String = "Where the row comes from"
}

object Provenance {
  val FilePath: String = "file_path"
  val RowIndex: String = "row_index"

  /** The column's name unless a dataset has a column of that name. */
  val name: String = "_metadata"

  val dataType: StructType = new StructType()
    .add(FilePath, StringType)
    .add(RowIndex, LongType)
    .add("config", StringType)
    .add("split", StringType)
    .add("revision", StringType)

  /** As in Spark's file sources, the name takes further underscores in front until no stored column has it. */
  def nameBeside(stored: StructType): String =
    Iterator.iterate(name)("_" + _).find(free => !stored.fieldNames.exists(_.equalsIgnoreCase(free))).get

  /** The fields that all rows of a file share. `revision` is null outside repos. */
  def constants(path: String, config: String, split: String, commit: Option[String]): Map[String, UTF8String] =
    Map(FilePath -> path, "config" -> config, "split" -> split, "revision" -> commit.orNull).map { case (field, text) =>
      field -> UTF8String.fromString(text)
    }

  def bounds(name: String, constants: Map[String, UTF8String])(column: ColumnPath): Bounds = column match {
    case List(`name`, field) if constants.contains(field) => Bounds.exactly(constants(field))
    case _ => Bounds.Unknown
  }
}
