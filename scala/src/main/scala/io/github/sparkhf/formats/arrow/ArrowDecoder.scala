package io.github.sparkhf.formats.arrow

import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.prefetch._

/**
 * Travels to executors.
 *
 * @param isSparse
 *   whether so much is unwanted that it pays to fetch batch by batch
 */
private final class ArrowDecoder(columns: StructType, target: TargetSchema, expectsFooter: Boolean, isSparse: Boolean)
    extends Decoder {
  import ArrowDecoder._

  override def prepare(part: FilePart, input: PartInput): PreparedPart = {
    val open: Contents.Open = ranges =>
      if (isSparse) ranges.map(new SparseStream(input, part.file, _))
      else input.plan(part.file, ranges.map(range => Seq(Seq(range)))).flatten
    val indexed = if (expectsFooter) Contents.fromFooter(part, input)(open) else None
    // A file without a footer cannot be divided, so its first part reads all of it.
    val whole = if (indexed.isEmpty && part.start == 0) open(Seq(ByteRange(0, part.file.size))).headOption else None
    def contents: Option[Contents] = indexed.orElse(whole.map(stream => Contents.read(part, input, stream)(open)))
    val prepared: BatchedPart = () => contents.iterator.flatMap(decode(_, part.file.path))
    prepared
  }

  def decode(contents: Contents, fileName: String): Iterator[ColumnarBatch] = {
    val fillers = new Fillers(contents.schema, columns, target, fileName)
    val result = new ColumnarBatch(fillers.all.map(_.column).toArray[ColumnVector])
    contents.batches(fillers.wanted).flatMap { batch =>
      val rows = Math.toIntExact(batch.rows)
      val bytes = batch.arrays.values.flatMap(_.buffers).map(_.limit().toDouble).sum
      val step = math.max(1.0, math.min(MaxBatchRows, BatchBytes * rows / math.max(bytes, 1.0))).toInt
      Iterator.range(0, rows, step).map { first =>
        val places = Array.range(first, first + math.min(step, rows - first))
        fillers.all.foreach(_.fill(batch, places))
        result.setNumRows(places.length)
        result
      }
    }
  }
}

private object ArrowDecoder {
  private val MaxBatchRows = 4096.0
  private val BatchBytes = 1024.0 * 1024
}
