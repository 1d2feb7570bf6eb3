package io.github.sparkhf.read.scan

import java.util.OptionalLong

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.expressions.NamedReference
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.sources.In
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.NarrowableScan
import io.github.sparkhf.compat.ScanOfFiles
import io.github.sparkhf.compat.Sessions
import io.github.sparkhf.compat.SparkPredicate
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.RowSample
import io.github.sparkhf.filter.SparkFilters
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.RowSpan

/**
 * One query's read of a dataset. Equal scans let Spark reuse an exchange. Lives on the driver.
 *
 * @param toStream
 *   makes the stream that repeats a scan, given its checkpoint's folder
 */
final case class HuggingFaceScan(
    spark: SparkSession,
    dataset: DatasetUnion,
    override val readSchema: StructType,
    filters: Seq[Filter],
    limit: Option[Int],
    late: LateFilter = LateFilter()
)(toStream: (HuggingFaceScan, String) => MicroBatchStream)
    extends NarrowableScan
    with Batch
    with SupportsReportStatistics
    with SupportsRuntimeFiltering
    with ScanOfFiles {
  import HuggingFaceScan._

  // One scan may stand in several places of a plan, so the keys of a join are good only for the planning that follows.
  private val joinKeys = new ThreadLocal[Seq[Filter]]

  private lazy val members: Vector[MemberScan] = membersFor(Nil)

  private lazy val partitions: Vector[InputPartition] =
    if (members.size != 1) partitionsOf(members)
    else members.head.partitioner.pack(members.head.pieces(otherWork = 0))

  /** The same read of other files. Of those that `spans` names, it gives only these rows. */
  def over(other: LoadedDataset, columns: StructType, spans: Map[String, Seq[RowSpan]] = Map.empty): HuggingFaceScan =
    copy(dataset = DatasetUnion.of(other), readSchema = columns, late = late.copy(spans = spans))(toStream)

  override def filtered(terms: Seq[SparkPredicate]): Scan = copy(late = late.copy(terms = terms))(toStream)

  override def sampled(lower: Double, upper: Double, seed: Long): Option[Scan] =
    late.sampled(dataset, RowSample(lower, upper, seed)).map(changed => copy(late = changed)(toStream))

  override def toBatch: Batch = this

  override def toMicroBatchStream(checkpoint: String): MicroBatchStream = toStream(this, checkpoint)

  // `JoinPruning` chooses the joins. For those that Spark chose, it would give up its Bloom filters.
  override def filterAttributes(): Array[NamedReference] = Array.empty

  override def filter(keys: Array[Filter]): Unit = joinKeys.set(keys.toSeq)

  override def planInputPartitions(): Array[InputPartition] = {
    val keys = Option(joinKeys.get).getOrElse(Nil)
    joinKeys.remove()
    val planned = if (keys.isEmpty) partitions else partitionsOf(membersFor(keys))
    Placement.partitions(spark.sparkContext, planned)(partsOf).toArray
  }

  override def createReaderFactory(): PartitionReaderFactory = {
    val readers = new UnionReaders(members.head.readers, members.forall(_.readers.supportColumnarReads(null)))
    Placement.readers(spark.sparkContext, readers)
  }

  override def supportedCustomMetrics(): Array[CustomMetric] = TrafficMetrics.supported

  override def inputFiles: Seq[String] = dataset.addresses

  override def description(): String =
    s"HuggingFaceScan $dataset, ReadSchema: ${readSchema.catalogString}, PushedFilters: ${filters.mkString("[", ", ", "]")}" +
      limit.fold("")(rows => s", PushedLimit: $rows") + late.sample.fold("")(sample => s", PushedSample: $sample")

  override def estimateStatistics(): Statistics = statistics

  private lazy val statistics: Statistics = new Statistics {
    override val sizeInBytes: OptionalLong =
      OptionalLong.of(math.max(1L, (members.map(_.bytes).sum * late.fraction).toLong))

    override val numRows: OptionalLong = rows.fold(OptionalLong.empty)(OptionalLong.of)
  }

  private lazy val rows: Option[Long] =
    if (members.exists(_.rows.isEmpty)) None else Some(math.ceil(members.flatMap(_.rows).sum * late.fraction).toLong)

  /** The members that have files to read, or else the first. */
  private def membersFor(keys: Seq[Filter]): Vector[MemberScan] = {
    def conditionOf(all: Seq[Filter]) = Condition.join(all.map(SparkFilters.toCondition(_, readSchema)), _.and(_))
    val (onFiles, onRows) = (conditionOf(filters ++ keys), conditionOf(filters ++ keys.filter(paysForRows)))
    val all = dataset.members.map(new MemberScan(spark, _, readSchema, onFiles, onRows, limit, late))
    val needed = if (all.size == 1) all else all.filter(_.hasFiles)
    // Each may have a footer to fetch.
    if (needed.size > 1) pool.map(needed)(member => Sessions.asActive(spark)(member.readers))
    if (needed.isEmpty) all.take(1) else needed
  }

  /** Keys travel with every task, which is wasted if they are so many that they leave few rows out. */
  private def paysForRows(keys: Filter): Boolean = keys match {
    case In(_, values) if values.length > FewKeys =>
      values.length <= MaxKeys && rows.forall(_ / RowsPerKey >= values.length)
    case _ => true
  }

  private def partsOf(partition: InputPartition): Seq[(FileSource, FilePart)] = {
    val byMember = partition match {
      case union: UnionPartition => union.members
      case plain => Vector(MemberPieces(members.head.readers, plain.asInstanceOf[HuggingFacePartition]))
    }
    for (member <- byMember; piece <- member.partition.pieces) yield member.readers.source -> piece.part
  }

  private def partitionsOf(scans: Vector[MemberScan]): Vector[InputPartition] = {
    val total = scans.map(_.work).sum
    val pieces = scans.flatMap(member => member.pieces(total - member.work).map(member -> _))
    val groups = scans.head.partitioner.group(pieces) { case (member, piece) => member.partitioner.workOf(piece) }
    groups.map { group =>
      val byMember = group.groupBy(_._1)
      UnionPartition(group.map(_._1).distinct.map { member =>
        MemberPieces(member.readers, HuggingFacePartition(byMember(member).map(_._2)))
      })
    }
  }
}

private object HuggingFaceScan {
  private val FewKeys = 1000
  private val MaxKeys = 100000
  private val RowsPerKey = 50

  private val pool = new Background("members", 16)
}
