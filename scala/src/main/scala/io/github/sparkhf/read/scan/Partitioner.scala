package io.github.sparkhf.read.scan

import org.apache.spark.SparkConf
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.read.InputPartition

import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.FormatReader
import io.github.sparkhf.store.DataFile

/** A part, or for a slice some of its rows, counted after the option `filters`. */
final case class PartRows(part: FilePart, skip: Long = 0L, take: Long = Long.MaxValue)

final case class HuggingFacePartition(pieces: Vector[PartRows]) extends InputPartition

/**
 * Cuts big files and packs small ones into partitions of equal work, never changing their order.
 *
 * @param share
 *   of the files' bytes, how much the query downloads
 */
private final class Partitioner(reader: FormatReader, share: Double, maxBytes: Long, parallelism: Int) {
  import Partitioner._

  def workOf(files: Seq[DataFile]): Double = files.map(file => work(reader.weight(file))).sum

  def workOf(piece: PartRows): Double = {
    val part = piece.part
    work(if (part.isWhole) reader.weight(part.file) else part.end - part.start)
  }

  /** @param otherWork what else the same tasks will read */
  def cut(files: Seq[(String, DataFile)], keepWhole: Boolean, otherWork: Double = 0): Vector[PartRows] = {
    val total = workOf(files.map(_._2)) + otherWork
    val target = total / partitionCount(total)
    files.toVector.flatMap { case (split, file) =>
      val wanted = math.ceil((work(reader.weight(file)) - OpenCost) / target - Tolerance).toLong
      val most = if (keepWhole || !reader.isSplittable(file)) 1L else file.size / math.min(MinPartBytes, maxBytes)
      val count = math.max(1L, math.min(wanted, most))
      def edge(index: Long): Long = if (index == count) file.size else file.size / count * index
      (0L until count).map(index => PartRows(FilePart(file, split, edge(index), edge(index + 1))))
    }
  }

  def pack(pieces: Vector[PartRows]): Vector[HuggingFacePartition] =
    group(pieces)(piece => workOf(piece)).map(HuggingFacePartition(_))

  def group[A](pieces: Vector[A])(sizeOf: A => Double): Vector[Vector[A]] = {
    val sizes = pieces.map(sizeOf)
    val total = sizes.sum
    val count = partitionCount(total)
    val homes =
      sizes.zip(sizes.scanLeft(0.0)(_ + _)).map { case (size, before) => ((before + size / 2) / total * count).toLong }
    pieces.zip(homes).groupBy(_._2).toVector.sortBy(_._1).map { case (_, group) => group.map(_._1) }
  }

  private def work(bytes: Long): Double = bytes * math.max(share, MinShare) + OpenCost

  /** Whole waves of tasks, so that no core idles through the last. */
  private def partitionCount(total: Double): Double =
    math.max(1.0, math.ceil(total / maxBytes / parallelism)) * parallelism
}

private object Partitioner {

  /** Far below Spark's own, since a task opens its next files while it decodes. */
  private val OpenCost = 128.0 * 1024

  /** A column that compresses to nearly nothing still has rows to process. */
  private val MinShare = 0.05

  /** Twice Spark's own, since each task first waits for the network. */
  private val DefaultMaxBytes = 256L << 20
  private val MinPartBytes = 2L << 20

  /** A file a little over the target is better left whole. */
  private val Tolerance = 0.2

  def apply(spark: SparkSession, reader: FormatReader, share: Double): Partitioner = {
    val maxKey = "spark.sql.files.maxPartitionBytes"
    // With a default, `get` gives only what the user has set.
    def setting(key: String) = Option(spark.conf.get(key, null))
    val maxBytes = setting(maxKey).fold(DefaultMaxBytes)(new SparkConf(false).set(maxKey, _).getSizeAsBytes(maxKey))
    val least = Seq("spark.sql.files.minPartitionNum", "spark.sql.leafNodeDefaultParallelism").flatMap(setting)
    new Partitioner(
      reader,
      share,
      math.max(1L, maxBytes),
      least.headOption.fold(spark.sparkContext.defaultParallelism)(_.toInt)
    )
  }
}
