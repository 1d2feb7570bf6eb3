package io.github.sparkhf.read.scan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.RowSample
import io.github.sparkhf.filter.SparkFilters

/**
 * Takes a query's columns, filters, sample, limit and aggregates. Filters and limits only prune, so Spark applies them
 * again.
 *
 * @param columnsFor
 *   the stored columns to read, given those that the query needs
 */
final class HuggingFaceScanBuilder(
    spark: SparkSession,
    dataset: DatasetUnion,
    toStream: (HuggingFaceScan, String) => MicroBatchStream,
    columnsFor: StructType => StructType = identity
) extends SupportsPushDownRequiredColumns
    with SupportsPushDownFilters
    with SupportsPushDownTableSample
    with SupportsPushDownLimit
    with SupportsPushDownAggregates {

  private var columns = dataset.schema
  private var filters = Seq.empty[Filter]
  private var late = LateFilter()
  private var limit: Option[Int] = None
  private var summary: Option[DatasetUnion] = None

  override def pruneColumns(required: StructType): Unit = {
    val (provenance, data) = required.partition(field => field.name == dataset.metadataName)
    val fields = data.map(field => if (dataset.prunesFieldsOf(field.name)) field else dataset.schema(field.name))
    // `_metadata` leads, so that it can be joined to rows that end in fields which only the scan needs.
    columns = StructType(provenance ++ columnsFor(StructType(fields)))
  }

  override def pushFilters(offered: Array[Filter]): Array[Filter] = {
    val schema = dataset.schema.add(dataset.metadataName, Provenance.dataType)
    filters = offered.toSeq.filter(SparkFilters.toCondition(_, schema) != Condition.Always)
    offered
  }

  override def pushedFilters(): Array[Filter] = filters.toArray

  override def pushTableSample(lower: Double, upper: Double, withReplacement: Boolean, seed: Long): Boolean = {
    val sampled = if (withReplacement) None else late.sampled(dataset, RowSample(lower, upper, seed))
    late = sampled.getOrElse(late)
    sampled.nonEmpty
  }

  override def pushLimit(rows: Int): Boolean = {
    limit = Some(rows)
    true
  }

  // Spark offers aggregates only in queries without a filter, and combines the results of the parts itself.
  override def pushAggregation(aggregation: Aggregation): Boolean = {
    summary = if (late.sample.isEmpty) Aggregates.summarize(dataset, aggregation) else None
    summary.nonEmpty
  }

  override def build(): Scan =
    HuggingFaceScan(spark, summary.getOrElse(dataset), summary.fold(columns)(_.schema), filters, limit, late)(toStream)
}
