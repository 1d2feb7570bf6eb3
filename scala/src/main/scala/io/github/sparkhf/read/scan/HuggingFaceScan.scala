package io.github.sparkhf.read.scan

import java.util.OptionalLong

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.compat.NarrowableScan
import io.github.sparkhf.compat.SparkPredicate
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.RowSample
import io.github.sparkhf.filter.SparkFilters
import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.store.DataFile

/**
 * One query's read of a dataset. Equal scans let Spark reuse an exchange. Lives on the driver.
 *
 * @param toStream
 *   makes the stream that repeats a scan, given its checkpoint's folder
 */
final case class HuggingFaceScan(
    spark: SparkSession,
    dataset: LoadedDataset,
    override val readSchema: StructType,
    filters: Seq[Filter],
    limit: Option[Int],
    late: LateFilter = LateFilter()
)(toStream: (HuggingFaceScan, String) => MicroBatchStream)
    extends NarrowableScan
    with Batch
    with SupportsReportStatistics {

  private lazy val condition = Condition.join(filters.map(SparkFilters.toCondition(_, readSchema)), _.and(_))

  /** Without the files that cannot hold rows which pass. A slice needs all, to count their rows. */
  private lazy val needed: LoadedDataset =
    if (dataset.isSliced) dataset
    else {
      val segments = dataset.segments.map(s => s.copy(files = s.files.filter(mayMatch(s.slice.split, _))))
      dataset.copy(dataset.reader.narrowedTo(segments.flatMap(_.files)), segments = segments)
    }

  private lazy val readers = HuggingFaceReaderFactory(needed, readSchema, condition, limit, late)

  private lazy val partitions: Vector[HuggingFacePartition] = {
    val partitioner = Partitioner(spark, needed.reader, needed.reader.share(readers.request.columns))
    val pieces = needed.segments.toVector.flatMap { segment =>
      val split = segment.slice.split
      if (segment.slice.isWhole)
        partitioner.cut(segment.files.map(split -> _), readers.countsRows)
      else Slices.pieces(spark, dataset, segment, readers.countsRows).filter(piece => mayMatch(split, piece.part.file))
    }
    partitioner.pack(pieces)
  }

  /** The same read of other files. */
  def over(other: LoadedDataset, columns: StructType): HuggingFaceScan =
    copy(dataset = other, readSchema = columns)(toStream)

  override def filtered(terms: Seq[SparkPredicate]): Scan = copy(late = late.copy(terms = terms))(toStream)

  override def sampled(lower: Double, upper: Double, seed: Long): Option[Scan] =
    late.sampled(dataset, RowSample(lower, upper, seed)).map(changed => copy(late = changed)(toStream))

  override def toBatch: Batch = this

  override def toMicroBatchStream(checkpoint: String): MicroBatchStream = toStream(this, checkpoint)

  override def planInputPartitions(): Array[InputPartition] = partitions.toArray

  override def createReaderFactory(): PartitionReaderFactory = readers

  override def supportedCustomMetrics(): Array[CustomMetric] = TrafficMetrics.supported

  override def description(): String =
    s"HuggingFaceScan $dataset, ReadSchema: ${readSchema.catalogString}, PushedFilters: ${filters.mkString("[", ", ", "]")}" +
      limit.fold("")(rows => s", PushedLimit: $rows") + late.sample.fold("")(sample => s", PushedSample: $sample")

  override def estimateStatistics(): Statistics = statistics

  private lazy val statistics: Statistics = new Statistics {
    private val stored = needed.segments.map(_.files.map(needed.reader.weight).sum).sum

    override val sizeInBytes: OptionalLong =
      OptionalLong.of(math.max(1L, (stored * late.fraction * needed.reader.expansion(readers.request.columns)).toLong))

    override def numRows: OptionalLong = OptionalLong.empty
  }

  private lazy val allTests = condition.and(dataset.filter)

  /** Whether the file may hold rows that pass, as far as can be told without a request. */
  private def mayMatch(split: String, file: DataFile): Boolean = {
    lazy val known = dataset.reader.bounds(file)
    lazy val constants = Provenance.constants(file.path, dataset.config, split, dataset.snapshot.commit)
    allTests.mayMatch {
      case List(column) => known.getOrElse(column, Bounds.Unknown)
      case nested => if (dataset.offersMetadata) Provenance.bounds(constants)(nested) else Bounds.Unknown
    }
  }
}
