package io.github.sparkhf.exchange.python

import java.io.File
import java.io.IOException
import java.util.Base64

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.sources.BaseRelation
import org.apache.spark.sql.sources.RelationProvider
import org.apache.spark.sql.types._

import io.github.sparkhf.auth.Notices
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.Lineage
import io.github.sparkhf.compat.Sessions
import io.github.sparkhf.compat.SupportedVersions
import io.github.sparkhf.errors.ExportErrors
import io.github.sparkhf.exchange.Export
import io.github.sparkhf.exchange.ExportSession
import io.github.sparkhf.exchange.ShardServer
import io.github.sparkhf.exchange.arrow.ArrowEncoding
import io.github.sparkhf.exchange.cache.CacheStore
import io.github.sparkhf.exchange.cache.ExportCache
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureSources
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/**
 * Answers the Python package. A call asks for this source's schema, and the answer is in the metadata of its one
 * column: that starts no job, and works alike through Py4J and Spark Connect. A DataFrame is passed as a temporary
 * view.
 */
final class ExportCalls extends RelationProvider {

  override def createRelation(context: SQLContext, parameters: Map[String, String]): BaseRelation = {
    val answer =
      try {
        SupportedVersions.check()
        respond(context.sparkSession, Json.parse(parameters("call")))
      } catch { case error: IOException => throw ExportErrors.storageFailed(error) }
    val metadata = new MetadataBuilder().putString("json", answer.toString).build()
    new BaseRelation {
      override def sqlContext: SQLContext = context
      override def schema: StructType = new StructType().add("answer", StringType, true, metadata)
    }
  }

  private def respond(spark: SparkSession, call: JsonNode): JsonNode = {
    def text(name: String) = call.get(name).asText
    def features = FeatureJson.readAll(call.get("features"))
    def encoding =
      new ArrowEncoding(spark.table(text("view")).schema, features, Base64.getDecoder.decode(text("header")))
    def running = ExportSession(text("id")).asInstanceOf[Export]
    def server = ExportSession(text("id")).asInstanceOf[ShardServer]
    def done(work: => Unit) = {
      work
      Json.obj()
    }

    text("name") match {
      case "features_of" => featuresOf(spark, text("view"), call.field("features").map(FeatureJson.readAll))
      case "declare_features" =>
        Json.parse(FeatureTypes.declare(DataType.fromJson(text("schema")).asInstanceOf[StructType], features).json)
      case "check_features" => done(FeatureTypes.checkKnown(features))
      case "open_export" =>
        def cache = new ExportCache(CacheStore(spark, call.text("cache_dir").getOrElse(defaultCache(text("home")))))
        val format = call.get("features").toString + text("header")
        try
          ExportSession.open(
            text("id"),
            new Export(spark, text("view"), encoding, format, cache, call.get("reuse").asBoolean)
          )
        catch {
          case error: Exception =>
            Sessions.dropView(spark, text("view"))
            throw error
        }
        running.result
      case "progress" => running.progress
      case "result" => running.result
      case "open_shards" =>
        try done(ExportSession.open(text("id"), new ShardServer(spark.table(text("view")), encoding)))
        finally Sessions.dropView(spark, text("view"))
      case "count_shards" => Json.obj("shards" -> server.shards)
      case "order" => done(server.order(text("ticket"), call.get("shard").asInt))
      case "await" => server.await(text("ticket"))
      case "release" => done(server.release(text("ticket")))
      case "close" => done(ExportSession.close(text("id")))
    }
  }

  /** @param asked the features of an export, even if it names none. Only an export is warned of lost features */
  private def featuresOf(spark: SparkSession, view: String, asked: Option[Features]): JsonNode =
    try {
      val rows = spark.table(view)
      val sources = new FeatureSources(rows.schema, Some(Lineage.of(rows)), asked.getOrElse(Features(Nil)))
      val settled = sources.features()
      if (asked.nonEmpty) sources.losses(settled).foreach(Notices.tell)
      Json.obj("features" -> FeatureJson.write(settled))
    } finally Sessions.dropView(spark, view)

  /** The client's own cache, unless this is a Spark Connect server that lacks it. */
  private def defaultCache(ofClient: String): String = {
    val own = new File(ofClient)
    val folder = if (own.isDirectory && own.canWrite) own else Sessions.scratchFolder.toFile
    "file:" + folder.getAbsolutePath
  }
}
