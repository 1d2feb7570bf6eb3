package io.github.sparkhf.read.scan

import org.apache.spark.SparkContext
import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.connector.read.PartitionReaderFactory
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.util.CollectionAccumulator

import io.github.sparkhf.compat.Cluster
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.cache.Holders
import io.github.sparkhf.store.cache.Holding
import io.github.sparkhf.store.cache.LocalCache
import io.github.sparkhf.store.cache.Span

/**
 * Sends partitions to the executors that have their bytes. Each task tells the driver what it left in the cache. In
 * local mode there is nothing to choose, and partitions and readers stay as they are.
 */
private object Placement {

  /** Reports are text, since Spark reads them with a class loader that may lack the connector. */
  private final class Application(val context: SparkContext) {
    val reports: CollectionAccumulator[String] = context.collectionAccumulator[String]
    val holders = new Holders

    def takeReports(): Unit = {
      val taken = reports.synchronized {
        try reports.value
        finally reports.reset()
      }
      taken.forEach(report => holders.note(Holding.parse(report)))
    }
  }

  private var application: Application = _

  /** The partitions for [[readers]]. */
  def partitions(context: SparkContext, planned: Vector[InputPartition])(
      partsOf: InputPartition => Seq[(FileSource, FilePart)]
  ): Vector[InputPartition] = running(context) match {
    case None => planned
    case Some(known) =>
      known.takeReports()
      val parts = planned.map { partition =>
        for ((source, part) <- partsOf(partition).toVector; key <- source.cacheKey(part.file))
          yield key -> Span(part.start, part.end)
      }
      val executors = known.holders.choose(parts, Cluster.liveExecutors, context.defaultParallelism)
      planned.indices.toVector.map(index => Placed(planned(index), parts(index), executors(index)))
  }

  def readers(context: SparkContext, plain: PartitionReaderFactory): PartitionReaderFactory =
    running(context).fold(plain)(known => new ReportingReaders(plain, known.reports))

  private def running(context: SparkContext): Option[Application] = synchronized {
    if (context.isLocal || LocalCache.current.isEmpty) None
    else {
      if (application == null || (application.context ne context)) application = new Application(context)
      Some(application)
    }
  }

  private final case class Placed(inner: InputPartition, parts: Vector[(String, Span)], executor: Option[String])
      extends InputPartition {
    override def preferredLocations(): Array[String] = executor.toArray
  }

  private final class ReportingReaders(plain: PartitionReaderFactory, reports: CollectionAccumulator[String])
      extends PartitionReaderFactory {
    override def supportColumnarReads(partition: InputPartition): Boolean =
      plain.supportColumnarReads(partition.asInstanceOf[Placed].inner)

    override def createReader(partition: InputPartition): PartitionReader[InternalRow] =
      plain.createReader(reported(partition.asInstanceOf[Placed]))

    override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
      plain.createColumnarReader(reported(partition.asInstanceOf[Placed]))

    private def reported(placed: Placed): InputPartition = {
      TaskContext.get().addTaskCompletionListener[Unit] { _ =>
        for (cache <- LocalCache.current; (key, span) <- placed.parts) {
          val bytes = cache.held(key, span)
          if (bytes > 0) reports.add(Holding(Cluster.thisExecutor, key, span, bytes).text)
        }
      }
      placed.inner
    }
  }
}
