package io.github.sparkhf.catalog

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Fingerprinted
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.StreamOptions
import io.github.sparkhf.read.scan.HuggingFaceScanBuilder
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Provenance
import io.github.sparkhf.streaming.HuggingFaceStream

/** A dataset as Spark reads it, in a batch or as a stream, whether it came from `load` or from the catalog. */
abstract class DatasetTable extends SupportsRead with SupportsMetadataColumns with Fingerprinted {

  private val owner = SparkSession.getActiveSession

  def dataset: LoadedDataset

  override def schema(): StructType = dataset.schema

  override def fingerprint: Option[Seq[String]] = dataset.fingerprint()

  override def metadataColumns(): Array[MetadataColumn] =
    if (Provenance.isHiddenBy(schema())) Array.empty else Array(Provenance)

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = {
    val streamOptions = new StreamOptions(Options(Collections.fromJava(options)))
    new HuggingFaceScanBuilder(SparkSession.active, dataset, new HuggingFaceStream(_, streamOptions, _, owner))
  }
}
