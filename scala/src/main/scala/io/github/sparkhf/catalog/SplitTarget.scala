package io.github.sparkhf.catalog

import java.util.Locale

import org.apache.spark.sql.connector.catalog.TableCatalog._
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.write.LogicalWriteInfo
import org.apache.spark.sql.connector.write.WriteBuilder
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.HuggingFaceWriteBuilder
import io.github.sparkhf.write.WriteJob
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
    new WriteJob(WriteRequest(WriteOptions(options(Map.empty)), schema, mode), table = snapshot).commit(Nil)

  /** `defaults` may hold a token. */
  override def toString: String = name.toString

  private def options(passed: Map[String, String]): Map[String, String] = {
    val chosen = defaults ++ passed
    for (key <- Seq("path", "config", "subset", "split").find(chosen.contains))
      throw new HuggingFaceException(
        s"A table's name says where it is, as in owner.name.config.split. Leave the option '$key' out."
      )
    val partitions = Some(partitionBy).filter(_.nonEmpty).map("partition_by" -> Json.array(_).toString)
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
        case PROP_PROVIDER => throw new HuggingFaceException(s"Tables are written as Parquet. Leave out USING $value.")
        case PROP_LOCATION | PROP_EXTERNAL => Some("path" -> value)
        case PROP_COMMENT => Some("commit_description" -> value)
        case option => Some(option -> value)
      }
    }

  def columnsOf(partitioning: Seq[Transform]): Seq[String] = partitioning.map { transform =>
    transform.references.toSeq.flatMap(_.fieldNames) match {
      case Seq(column) if transform.name == "identity" => column
      case _ =>
        throw new HuggingFaceException(
          s"Cannot partition by ${transform.describe}. Compute it as a column of its own, and partition by that."
        )
    }
  }
}
