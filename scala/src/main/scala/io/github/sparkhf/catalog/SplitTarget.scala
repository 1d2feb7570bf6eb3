package io.github.sparkhf.catalog

import java.util.Locale

import org.apache.spark.sql.connector.catalog.TableCatalog._
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.write.LogicalWriteInfo
import org.apache.spark.sql.connector.write.WriteBuilder
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json
import io.github.sparkhf.errors.CatalogErrors
import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.HuggingFaceWriteBuilder
import io.github.sparkhf.write.edit.EditJob
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.plan.RowOrigin
import io.github.sparkhf.write.plan.WriteMode
import io.github.sparkhf.write.plan.WriteRequest

/**
 * Where a statement writes.
 *
 * @param config
 *   the one that the name stands for, if the dataset has it
 * @param snapshot
 *   the dataset as the statement found it
 */
private[sparkhf] final case class SplitTarget(
    name: TableName,
    config: Option[String],
    partitionBy: Seq[String],
    defaults: Map[String, String],
    snapshot: Option[Snapshot]
) {

  def builder(info: LogicalWriteInfo, mode: WriteMode): WriteBuilder =
    new HuggingFaceWriteBuilder(options(Collections.fromJava(info.options)), info, mode, snapshot)

  def publishEmpty(schema: StructType, mode: WriteMode): Unit =
    WriteJob.plan(WriteRequest(WriteOptions(options(Map.empty)), schema, mode), RowOrigin(None, snapshot)).commit(Nil)

  def editJob(read: LoadedDataset, operation: String): EditJob =
    EditJob.plan(WriteOptions(options(Map.empty)), read, operation)

  /** `defaults` may hold a token. */
  override def toString: String = name.toString

  private def options(passed: Map[String, String]): Map[String, String] = {
    val chosen = defaults ++ passed
    for (key <- Seq("path", "config", "subset", "split").find(chosen.contains))
      throw CatalogErrors.placeInOption(key)
    if (Seq("split_column", "config_column").exists(chosen.contains)) throw RouteErrors.inTable()
    val partitions = if (partitionBy.isEmpty) None else Some("partition_by" -> Json.array(partitionBy).toString)
    chosen ++ name.options ++ config.map("config" -> _) ++ partitions
  }
}

private[sparkhf] object SplitTarget {

  /**
   * The options of a write among the clauses of CREATE TABLE. Spark may give each of OPTIONS twice, once with a prefix.
   */
  def optionsIn(properties: Map[String, String]): Map[String, String] =
    (properties - PROP_OWNER).flatMap { case (key, value) =>
      key.toLowerCase(Locale.ROOT).stripPrefix(OPTION_PREFIX) match {
        case PROP_PROVIDER if Seq("huggingface", "parquet").exists(_.equalsIgnoreCase(value)) => None
        case PROP_PROVIDER => throw CatalogErrors.otherProvider(value)
        case PROP_LOCATION | PROP_EXTERNAL => Some("path" -> value)
        case PROP_COMMENT => Some("commit_description" -> value)
        case option => Some(option -> value)
      }
    }

  def columnsOf(partitioning: Seq[Transform]): Seq[String] = partitioning.map { transform =>
    transform.references.toSeq.flatMap(_.fieldNames) match {
      case Seq(column) if transform.name == "identity" => column
      case _ =>
        throw CatalogErrors.computedPartition(transform.describe)
    }
  }
}
