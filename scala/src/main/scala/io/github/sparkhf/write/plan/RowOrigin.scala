package io.github.sparkhf.write.plan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.Table

import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.read.scan.DatasetUnion
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.Snapshot

/** A table whose rows are those of a dataset. */
trait ReadsDataset {
  def dataset: DatasetUnion
}

/**
 * Where a write's rows come from. Every route gives the planner one of these.
 *
 * @param query
 *   none for a statement without one, such as TRUNCATE TABLE
 * @param table
 *   the target as a statement of the catalog has just seen it
 */
final case class RowOrigin(query: Option[WriteQuery], table: Option[Snapshot] = None) {
  val session: SparkSession = query.map(_.session).getOrElse(SparkSession.active)

  /** Every config that the query reads. */
  def inputs: Seq[LoadedDataset] = datasetsOf(query.toSeq.flatMap(_.tables))

  /** The inputs that rows come from, without those that only decide which rows are kept. */
  def rowInputs: Seq[LoadedDataset] = datasetsOf(query.toSeq.flatMap(_.rowTables))

  def hasCutLineage: Boolean = query.exists(_.hasCutLineage)

  private def datasetsOf(tables: Seq[Table]): Seq[LoadedDataset] =
    tables.collect { case reader: ReadsDataset => reader.dataset.members }.flatten.distinct
}
