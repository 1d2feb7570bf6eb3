package io.github.sparkhf.auth

import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.sources.BaseRelation
import org.apache.spark.sql.sources.RelationProvider
import org.apache.spark.sql.types.MetadataBuilder
import org.apache.spark.sql.types.StringType
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.compat.SupportedVersions

/**
 * For a Python client that the driver cannot call back, as on Spark Connect. By asking for this source's schema, it
 * sends its login, or else fetches the notices that wait for it. Spark records no such request, whereas it copies
 * settings and executed plans into the event log.
 */
final class ClientCalls extends RelationProvider {
  override def createRelation(context: SQLContext, parameters: Map[String, String]): BaseRelation = {
    SupportedVersions.check()
    val answer = new MetadataBuilder()
    parameters.get("secret_login") match {
      case Some(json) => Logins.receive(context.sparkSession, json)
      case None => answer.putString("notices", Notices.takeWaiting(context.sparkSession).mkString("\n"))
    }
    new BaseRelation {
      override def sqlContext: SQLContext = context
      override def schema: StructType = new StructType().add("answer", StringType, true, answer.build())
    }
  }
}
