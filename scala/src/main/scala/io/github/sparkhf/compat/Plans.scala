package io.github.sparkhf.compat

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

/** Looks into Spark's query plans. */
object Plans {

  /** The tables that the query reads. */
  def tables(query: DataFrame): Seq[Table] =
    query.queryExecution.analyzed.collectWithSubqueries { case relation: DataSourceV2Relation => relation.table }
}
