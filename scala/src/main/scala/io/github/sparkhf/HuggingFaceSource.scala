package io.github.sparkhf

import java.util.{Map => JavaMap}

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.SaveMode
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.connector.catalog.TableCatalog
import org.apache.spark.sql.connector.catalog.TableProvider
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.sources._
import org.apache.spark.sql.streaming.OutputMode
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.common.Collections
import io.github.sparkhf.compat.BatchSink
import io.github.sparkhf.compat.SupportedVersions
import io.github.sparkhf.compat.WritesAnyType
import io.github.sparkhf.errors.OptionErrors
import io.github.sparkhf.maintenance.Maintenance
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.scan.DatasetUnion
import io.github.sparkhf.write.SaveCommand
import io.github.sparkhf.write.StreamSink

/**
 * The `huggingface` data source.
 *
 * {{{
 * val df = spark.read.format("huggingface").option("split", "test").load("stanfordnlp/imdb")
 * df.filter("label = 1").write.format("huggingface").save("username/imdb-positive")
 * }}}
 */
final class HuggingFaceSource
    extends TableProvider
    with DataSourceRegister
    with WritesAnyType
    with StreamSinkProvider
    with RelationProvider {

  // Spark makes a provider for each `load`, and asks it for the schema and then for the table.
  private var inferred: DatasetUnion = _

  override def shortName(): String = "huggingface"

  override def supportsExternalMetadata(): Boolean = true

  override def inferSchema(values: CaseInsensitiveStringMap): StructType = {
    val options = checked(values)
    inferred = Cancellable(PinnedLoads.load(SparkSession.active, options, None))
    inferred.schema
  }

  override def getTable(
      schema: StructType,
      partitioning: Array[Transform],
      properties: JavaMap[String, String]
  ): Table = {
    val options = checked(properties)
    val known = Option(inferred).filter(_.schema == schema)
    inferred = null
    val path = ReadOptions.paths(options).headOption.getOrElse(shortName())
    new HuggingFaceTable(
      path,
      isForReading = known.nonEmpty || options.isPassed(ReadOptions.LoadId),
      () => known.getOrElse(Cancellable(PinnedLoads.load(SparkSession.active, options, Some(schema))))
    )
  }

  override def createRelation(
      context: SQLContext,
      mode: SaveMode,
      options: Map[String, String],
      data: DataFrame
  ): BaseRelation = {
    if (Maintenance.isAskedFor(options)) Maintenance.run(data.sparkSession, options)
    else SaveCommand.run(data, mode, options)
    new BaseRelation {
      override def sqlContext: SQLContext = context

      override def schema: StructType = data.schema
    }
  }

  /** Spark 3 asks for this only to read a table of its own catalog. */
  override def createRelation(context: SQLContext, options: Map[String, String]): BaseRelation = refuseSessionTable()

  override def createSink(
      context: SQLContext,
      options: Map[String, String],
      partitionBy: Seq[String],
      mode: OutputMode
  ): BatchSink = new StreamSink(options, partitionBy, mode)

  private def checked(values: JavaMap[String, String]): Options = {
    SupportedVersions.check()
    val options = Options(Collections.fromJava(values))
    if (options.isPassed(TableCatalog.PROP_PROVIDER)) refuseSessionTable() else options
  }

  // Spark would take the dataset's name for a folder in its warehouse, and store any token in the metastore.
  private def refuseSessionTable(): Nothing = throw OptionErrors.sessionCatalogTable()
}
