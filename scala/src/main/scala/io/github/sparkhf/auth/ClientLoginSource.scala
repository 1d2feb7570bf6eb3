package io.github.sparkhf.auth

import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.sources.BaseRelation
import org.apache.spark.sql.sources.RelationProvider
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.compat.SupportedVersions

/**
 * A Spark Connect client sends its login by asking for this source's schema. Spark records no such request, whereas it
 * copies settings and executed plans into the event log.
 */
final class ClientLoginSource extends RelationProvider {
  override def createRelation(context: SQLContext, parameters: Map[String, String]): BaseRelation = {
    SupportedVersions.check()
    ClientSettings.setForSession(context.sparkSession, parameters("secret_variables"))
    new BaseRelation {
      override def sqlContext: SQLContext = context
      override def schema: StructType = new StructType()
    }
  }
}
