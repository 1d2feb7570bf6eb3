package io.github.sparkhf.exchange.python

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.Row
import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.sources.BaseRelation
import org.apache.spark.sql.sources.PrunedScan
import org.apache.spark.sql.sources.RelationProvider
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Json
import io.github.sparkhf.compat.Sessions
import io.github.sparkhf.formats.arrow.ArrowFormat
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes

/**
 * The result of `from_dataset`: decodes a view whose rows are Arrow streams. So the types are those of a read from the
 * Hub, and none is limited by what PySpark can convert.
 */
final class DatasetRows extends RelationProvider {

  override def createRelation(context: SQLContext, parameters: Map[String, String]): BaseRelation = {
    val streams = context.sparkSession.table(parameters("view"))
    if (!parameters("keep_view").toBoolean) Sessions.dropView(context.sparkSession, parameters("view"))

    new BaseRelation with PrunedScan {
      override val schema: StructType = FeatureTypes.schemaOf(FeatureJson.readAll(Json.parse(parameters("features"))))

      override def sqlContext: SQLContext = context

      override def toString: String = "from_dataset"

      override def needConversion: Boolean = false

      override def buildScan(names: Array[String]): RDD[Row] = {
        val (all, wanted) = (schema, StructType(names.toSeq.map(schema(_))))
        Sessions.rows(streams).flatMap(row => ArrowFormat.rows(row.getBinary(0), all, wanted)).asInstanceOf[RDD[Row]]
      }
    }
  }
}
