package io.github.sparkhf.read.scan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Condition

/** Finds the rows of a slice such as `train[:10%]` by counting, since the counts in a card may be stale. */
private object Slices {
  def pieces(spark: SparkSession, dataset: LoadedDataset, segment: Segment, keepWhole: Boolean): Vector[PartRows] =
    dataset.slicedPieces.getOrElseUpdate(
      (segment, keepWhole), {
        val slice = segment.slice
        val all = Partitioner(spark, dataset.reader, share = 1.0).cut(segment.files.map(slice.split -> _), keepWhole)
        // Bounds that do not depend on the total need only the first rows counted.
        val enough = slice.to.filter(to => !slice.inPercent && to >= 0 && slice.from.forall(_ >= 0))
        var counts = Vector.empty[Long]
        while (counts.size < all.size && enough.forall(_ > counts.sum)) {
          val next = if (enough.isEmpty) all else all.slice(counts.size, 4 * counts.size + 1)
          counts ++= count(spark, dataset, next.map(_.copy(take = enough.getOrElse(Long.MaxValue))))
        }
        val (from, until) = slice.range(counts.sum)
        all.zip(counts).zip(counts.scanLeft(0L)(_ + _)).flatMap { case ((piece, rows), first) =>
          val (start, end) = (math.max(from - first, 0L), math.min(until - first, rows))
          if (start < end) Some(piece.copy(skip = start, take = end - start)) else None
        }
      }
    )

  private def count(spark: SparkSession, dataset: LoadedDataset, pieces: Vector[PartRows]): Vector[Long] = {
    val readers = HuggingFaceReaderFactory(dataset, new StructType(), Condition.Always, None)
    val partitions = Partitioner(spark, dataset.reader, dataset.reader.share(new StructType())).pack(pieces)
    spark.sparkContext.parallelize(partitions, partitions.size).flatMap(readers.countRows).collect().toVector
  }
}
