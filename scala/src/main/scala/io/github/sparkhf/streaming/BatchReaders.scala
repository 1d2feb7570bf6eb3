package io.github.sparkhf.streaming

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.connector.read.PartitionReaderFactory
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.compat.Rows

/** Each batch may come from another commit, so its partitions bring their own readers. */
private final case class BatchPartition(partition: InputPartition, readers: PartitionReaderFactory, isColumnar: Boolean)
    extends InputPartition

/** @param withMetadata the columns, if the scan starts its rows with a `_metadata` that must end them */
private final class BatchReaders(withMetadata: Option[StructType]) extends PartitionReaderFactory {
  override def supportColumnarReads(partition: InputPartition): Boolean =
    partition.asInstanceOf[BatchPartition].isColumnar

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
    using(partition)(_.createColumnarReader(_))

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] = {
    val rows = using(partition)(_.createReader(_))
    withMetadata match {
      case None => rows
      case Some(columns) =>
        new PartitionReader[InternalRow] {
          private val rotate = Rows.picking(columns, columns.indices.tail :+ 0)

          override def next(): Boolean = rows.next()

          override def get(): InternalRow = rotate(rows.get())

          override def currentMetricsValues(): Array[CustomTaskMetric] = rows.currentMetricsValues()

          override def close(): Unit = rows.close()
        }
    }
  }

  private def using[A](partition: InputPartition)(use: (PartitionReaderFactory, InputPartition) => A): A = {
    val batch = partition.asInstanceOf[BatchPartition]
    use(batch.readers, batch.partition)
  }
}
