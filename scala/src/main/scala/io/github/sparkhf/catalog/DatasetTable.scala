package io.github.sparkhf.catalog

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Fingerprinted
import io.github.sparkhf.compat.OptimizerRules
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.StreamOptions
import io.github.sparkhf.read.scan.HuggingFaceScanBuilder
import io.github.sparkhf.read.scan.Provenance
import io.github.sparkhf.streaming.HuggingFaceStream
import io.github.sparkhf.write.plan.ReadHistory
import io.github.sparkhf.write.plan.ReadsDataset

/** A dataset as Spark reads it, in a batch or as a stream, whether it came from `load` or from the catalog. */
abstract class DatasetTable extends SupportsRead with SupportsMetadataColumns with Fingerprinted with ReadsDataset {

  private val owner = SparkSession.getActiveSession

  override def schema(): StructType = {
    for (session <- SparkSession.getActiveSession; member <- dataset.members) ReadHistory.note(session, member)
    // Spark asks for the schema before it optimizes a query, and a rule that comes any later misses that query.
    SparkSession.getActiveSession.foreach(OptimizerRules.install)
    dataset.schema
  }

  override def fingerprint: Option[Seq[String]] = dataset.fingerprint

  override def metadataColumns(): Array[MetadataColumn] = Array(new Provenance(Provenance.nameBeside(schema())))

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = {
    // Spark also loads a catalog's table just to see that it exists, so only a scan shows that it was read.
    dataset.members.foreach(ReadHistory.note(SparkSession.active, _))
    val streamOptions = new StreamOptions(Options(Collections.fromJava(options)))
    new HuggingFaceScanBuilder(SparkSession.active, dataset, new HuggingFaceStream(_, streamOptions, _, owner))
  }
}
