package io.github.sparkhf.compat

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.execution.streaming.Sink
import org.apache.spark.sql.types.StructType

/** A streaming sink that is given each batch as an ordinary DataFrame. */
abstract class BatchSink extends Sink {

  /** Whether it computed the rows. */
  protected def write(query: String, batch: Long, rows: DataFrame, plan: WriteQuery): Boolean

  final override def addBatch(batchId: Long, data: DataFrame): Unit = {
    val session = data.sparkSession
    val computed = data.queryExecution.toRdd
    val rows = session.getClass
      .getMethod("internalCreateDataFrame", classOf[RDD[_]], classOf[StructType], classOf[Boolean])
      .invoke(session, computed, data.schema, java.lang.Boolean.FALSE)
    val query = session.sparkContext.getLocalProperty("sql.streaming.queryId")
    // A query's state and watermark advance only as its rows are computed.
    if (!write(query, batchId, rows.asInstanceOf[DataFrame], WriteQuery.of(data))) computed.count()
  }
}
