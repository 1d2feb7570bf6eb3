package io.github.sparkhf.read.scan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.read.filter.Condition
import io.github.sparkhf.read.filter.SparkFilters

/** Takes a query's columns, filters and limit. Filters and limits only prune, so Spark applies them again. */
final class HuggingFaceScanBuilder(spark: SparkSession, dataset: LoadedDataset)
    extends SupportsPushDownRequiredColumns
    with SupportsPushDownFilters
    with SupportsPushDownLimit {

  private var columns = dataset.schema
  private var filters = Seq.empty[Filter]
  private var limit: Option[Int] = None

  override def pruneColumns(required: StructType): Unit = {
    val (provenance, data) = required.partition(field => dataset.offersMetadata && field.name == Provenance.name)
    val filtered = dataset.filter.columns.map(_.head)
    val fields = data.map(field =>
      if (dataset.reader.prunesStructs && !filtered(field.name)) field else dataset.schema(field.name)
    )
    // `_metadata` leads, so that it can be joined to rows that end in fields which only the scan needs.
    columns = StructType(provenance ++ fields)
  }

  override def pushFilters(offered: Array[Filter]): Array[Filter] = {
    val schema =
      if (dataset.offersMetadata) dataset.schema.add(Provenance.name, Provenance.dataType) else dataset.schema
    filters = offered.toSeq.filter(SparkFilters.toCondition(_, schema) != Condition.Always)
    offered
  }

  override def pushedFilters(): Array[Filter] = filters.toArray

  override def pushLimit(rows: Int): Boolean = {
    limit = Some(rows)
    true
  }

  override def build(): Scan = HuggingFaceScan(spark, dataset, columns, filters, limit)
}
