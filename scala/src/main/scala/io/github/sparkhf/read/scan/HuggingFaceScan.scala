package io.github.sparkhf.read.scan

import java.util.OptionalLong

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.read.filter.Condition
import io.github.sparkhf.read.filter.SparkFilters
import io.github.sparkhf.store.DataFile

/** One query's read of a dataset. Equal scans let Spark reuse an exchange. Lives on the driver. */
final case class HuggingFaceScan(
    spark: SparkSession,
    dataset: LoadedDataset,
    override val readSchema: StructType,
    filters: Seq[Filter],
    limit: Option[Int]
) extends Scan
    with Batch
    with SupportsReportStatistics {

  private lazy val condition = Condition.join(filters.map(SparkFilters.toCondition(_, readSchema)), _.and(_))
  private lazy val readers = ScanReaders(dataset, readSchema, condition, limit)

  private lazy val partitions: Vector[HuggingFacePartition] = {
    val partitioner = Partitioner(spark, dataset.reader, dataset.reader.share(readers.request.columns))
    val pieces = dataset.segments.toVector.flatMap { segment =>
      val split = segment.slice.split
      if (segment.slice.isWhole)
        partitioner.cut(segment.files.filter(mayMatch(split, _)).map(split -> _), readers.countsRows)
      else Slices.pieces(spark, dataset, segment, readers.countsRows).filter(piece => mayMatch(split, piece.part.file))
    }
    partitioner.pack(pieces)
  }

  override def toBatch: Batch = this

  override def planInputPartitions(): Array[InputPartition] = partitions.toArray

  override def createReaderFactory(): PartitionReaderFactory = readers

  override def supportedCustomMetrics(): Array[CustomMetric] = TrafficMetrics.supported

  override def description(): String =
    s"HuggingFaceScan $dataset, ReadSchema: ${readSchema.catalogString}, PushedFilters: ${filters.mkString("[", ", ", "]")}" +
      limit.fold("")(rows => s", PushedLimit: $rows")

  override def estimateStatistics(): Statistics = statistics

  private lazy val statistics: Statistics = new Statistics {
    private val stored = dataset.segments.map { segment =>
      segment.files.filter(mayMatch(segment.slice.split, _)).map(dataset.reader.weight).sum
    }.sum

    override val sizeInBytes: OptionalLong =
      OptionalLong.of(math.max(1L, (stored * dataset.reader.expansion(readers.request.columns)).toLong))

    override def numRows: OptionalLong = OptionalLong.empty
  }

  private lazy val testsProvenance = dataset.offersMetadata && condition.columns.exists(_.head == Provenance.name)

  /** Whether the file may hold rows that pass, as far as can be told without a request. */
  private def mayMatch(split: String, file: DataFile): Boolean = !testsProvenance ||
    condition.mayMatch(
      Provenance.bounds(Provenance.constants(file.path, dataset.config, split, dataset.snapshot.commit))
    )
}
