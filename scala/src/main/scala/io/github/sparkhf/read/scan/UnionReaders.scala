package io.github.sparkhf.read.scan

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.connector.read.PartitionReaderFactory
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.metrics.TrafficMetrics

/** The pieces that a task reads of one member, with what reads them. */
private final case class MemberPieces(readers: HuggingFaceReaderFactory, partition: HuggingFacePartition) {
  def bytes: Long = partition.pieces.map(piece => piece.part.end - piece.part.start).sum
}

/** A partition that brings its own readers: it spans members, or was planned after Spark had asked for the factory. */
private final case class UnionPartition(members: Vector[MemberPieces]) extends InputPartition

/**
 * Reads the partitions of a scan. Travels to executors.
 *
 * @param plain
 *   the readers of partitions that bring none. They travel once, not with each task
 */
private final class UnionReaders(plain: HuggingFaceReaderFactory, isColumnar: Boolean) extends PartitionReaderFactory {
  override def supportColumnarReads(partition: InputPartition): Boolean = isColumnar

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] =
    open(partition)(_.createReader(_))

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
    open(partition)(_.createColumnarReader(_))

  private def open[A](partition: InputPartition)(
      create: (HuggingFaceReaderFactory, InputPartition) => PartitionReader[A]
  ): PartitionReader[A] = partition match {
    case UnionPartition(Seq(only)) => create(only.readers, only.partition)
    case UnionPartition(members) => new MembersInTurn(members, member => create(member.readers, member.partition))
    case _ => create(plain, partition)
  }
}

/** Reads one member after another. Small ones are begun early, or each would wait for the network in turn. */
private final class MembersInTurn[A](members: Vector[MemberPieces], open: MemberPieces => PartitionReader[A])
    extends PartitionReader[A] {
  import MembersInTurn._

  private val upcoming = members.iterator.buffered
  private val begun = mutable.Queue.empty[PartitionReader[A]]
  private var finishedMetrics = Seq.empty[CustomTaskMetric]

  // Widens as members are used up, so a query that stops early touches few.
  private var lookahead = 0

  override def next(): Boolean = {
    if (begun.isEmpty) beginMore()
    while (begun.nonEmpty && !begun.head.next()) {
      val finished = begun.dequeue()
      finishedMetrics = TrafficMetrics.sum(finishedMetrics ++ finished.currentMetricsValues()).toSeq
      finished.close()
      lookahead = math.min(4 * lookahead + 3, MaxLookahead)
      beginMore()
    }
    begun.nonEmpty
  }

  override def get(): A = begun.head.get()

  override def currentMetricsValues(): Array[CustomTaskMetric] =
    TrafficMetrics.sum(finishedMetrics ++ begun.flatMap(_.currentMetricsValues()))

  override def close(): Unit = begun.foreach(_.close())

  private def beginMore(): Unit =
    while (upcoming.hasNext && (begun.isEmpty || begun.size <= lookahead && upcoming.head.bytes <= SmallBytes)) {
      begun += open(upcoming.next())
      begun.last match {
        case decoder: PartitionDecoder[_] => decoder.begin()
        case _ =>
      }
    }
}

private object MembersInTurn {
  private val MaxLookahead = 16
  private val SmallBytes = 2L << 20
}
