package io.github.sparkhf.read.scan

import java.util.EnumSet
import java.util.{Set => JavaSet}

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.SupportsRead
import org.apache.spark.sql.connector.catalog.TableCapability
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.formats.api._
import io.github.sparkhf.store.DataFile

/**
 * A dataset as it is read by tasks that go on to rewrite the files which they have read.
 *
 * @param keepsFilesWhole
 *   whether all rows of a file must come to one task, in their order
 */
final class EditedTable(spark: SparkSession, dataset: LoadedDataset, keepsFilesWhole: Boolean) extends SupportsRead {
  override def name(): String = dataset.snapshot.name

  override def schema(): StructType = dataset.schema

  override def capabilities(): JavaSet[TableCapability] = EnumSet.of(TableCapability.BATCH_READ)

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = {
    val read = if (keepsFilesWhole) dataset.copy(new WholeFilesReader(dataset.reader)) else dataset
    val noStream = (_: HuggingFaceScan, _: String) => throw new UnsupportedOperationException
    new HuggingFaceScanBuilder(spark, DatasetUnion.of(read), noStream, columnsFor)
  }

  /** The rewriter would fetch the little that the scan leaves, in a request for each gap. */
  private def columnsFor(needed: StructType): StructType =
    if (keepsFilesWhole && dataset.reader.share(needed) > EditedTable.NearlyAll) dataset.schema else needed
}

private object EditedTable {
  private val NearlyAll = 0.9
}

/** Cuts no file, and has tasks packed by the size of their files, however few columns they read. */
private final class WholeFilesReader(wrapped: FormatReader) extends WrappingReader(wrapped) {
  override def schema: StructType = wrapped.schema

  override def isSplittable(file: DataFile): Boolean = false

  override def bounds(file: DataFile): Map[String, Bounds] = wrapped.bounds(file)

  override def narrowedTo(files: Seq[DataFile]): FormatReader = new WholeFilesReader(wrapped.narrowedTo(files))

  override def decoder(request: ScanRequest): Decoder = wrapped.decoder(request)
}
