package io.github.sparkhf

import java.util.EnumSet
import java.util.{Set => JavaSet}

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.hub.Urls
import io.github.sparkhf.read.scan.HuggingFaceScanBuilder
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Provenance

/** A dataset as Spark sees it. It is loaded only when read, since Spark also asks for the table of a write. */
private[sparkhf] final class HuggingFaceTable(path: String, load: () => LoadedDataset)
    extends SupportsRead
    with SupportsMetadataColumns {

  lazy val dataset: LoadedDataset = load()

  override def name(): String = Urls.withoutQueries(path)

  override def schema(): StructType = dataset.schema

  // Without BATCH_WRITE, Spark hands a write to the provider, which alone is told the save mode.
  override def capabilities(): JavaSet[TableCapability] = EnumSet.of(TableCapability.BATCH_READ)

  override def metadataColumns(): Array[MetadataColumn] = if (dataset.offersMetadata) Array(Provenance) else Array.empty

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder =
    new HuggingFaceScanBuilder(SparkSession.active, dataset)
}
