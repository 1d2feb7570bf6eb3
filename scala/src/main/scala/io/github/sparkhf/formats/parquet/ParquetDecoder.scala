package io.github.sparkhf.formats.parquet

import java.io.IOException

import org.apache.spark.sql.types.LongType
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.slf4j.LoggerFactory

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.Column
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.RangeStream
import io.github.sparkhf.prefetch.Slice
import io.github.sparkhf.store.DataFile

/**
 * Decodes Parquet page by page. Spark's own reader would hold a whole row group before giving a row, and takes one
 * physical schema for all files.
 *
 * @param tailBytes
 *   how much of a file's end is expected to hold its footer
 * @param wholeFileBytes
 *   files up to this size are fetched in one piece
 */
private final class ParquetDecoder(
    request: ScanRequest,
    target: TargetSchema,
    tailBytes: Long,
    wholeFileBytes: Long,
    onBadFiles: BadFiles
) extends Decoder {
  import ParquetDecoder._

  override def lookahead: Int = math.min(super.lookahead.toLong, FooterMemory / (Footer.Inflation * tailBytes)).toInt

  /** A decoder of all rows of other columns. */
  def reading(columns: StructType): ParquetDecoder =
    new ParquetDecoder(
      ScanRequest(columns, Condition.Always, None, false),
      target,
      tailBytes,
      wholeFileBytes,
      onBadFiles
    )

  /** Nothing for a bad file that is to be skipped. */
  def footer(file: DataFile, input: PartInput): Option[Footer] = onBadFiles.guard(file.path) {
    Footer.read(input.source, file, if (file.size <= wholeFileBytes) file.size else tailBytes, input.traffic)
  }

  override def prepare(part: FilePart, input: PartInput): PreparedPart = {
    val file = part.file
    footer(file, input)
      .fold[BatchedPart](() => Iterator.empty) { footer =>
        val projection = new Projection(footer.schema, request.columns, target, file.path)
        val own = footer.groupsIn(part)
        val needed = request.limit.fold(own)(limit => own.takeWhile(_.firstRow - own.head.firstRow < limit))
        def fetch(range: ByteRange): Slice = {
          val inTail = range.start - (file.size - footer.tail.length)
          if (inTail >= 0) Slice(footer.tail, 0, footer.tail.length).drop(inTail.toInt).take(range.length.toInt)
          else Slice(input.fetch(file, range), 0, range.length.toInt)
        }
        val plans = new Pruning(footer, projection, request.columns, request.condition).plan(needed, fetch)
        val streams = input.plan(file, plans.map(_.chunks.map(_.ranges)), footer.tail)
        () => batches(projection, plans.zip(streams))
      }
  }

  private def batches(projection: Projection, plans: Seq[(GroupPlan, Seq[RangeStream])]): Iterator[ColumnarBatch] = {
    val rowIndex = if (request.rowIndex) Some(Column(LongType)) else None
    val batch = new ColumnarBatch((projection.assemblers.map(_.column) ++ rowIndex).toArray[ColumnVector])
    val storedBytes = plans.map { case (_, streams) => streams.map(_.remaining).sum }
    val budget = new MemoryBudget(storedBytes.foldLeft(0L)(math.max))
    projection.readers.foreach(_.start(budget))
    plans.iterator.flatMap { case (plan, streams) =>
      for (((reader, chunk), stream) <- projection.readers.zip(plan.chunks).zip(streams))
        reader.open(plan.group.chunks(reader.leaf.column).getMeta_data, stream, chunk.pageRows)
      val size = batchRows(projection, plan.group)
      val filled = for {
        (start, end) <- plan.rows.ranges.iterator
        from <- Iterator.iterate(start)(_ + size).takeWhile(_ < end)
      } yield {
        val rows = math.min(size.toLong, end - from).toInt
        projection.readers.foreach(_.read(from, rows))
        projection.assemblers.foreach(_.assemble(rows))
        for (column <- rowIndex) column.values.numbers = Array.tabulate(rows)(plan.group.firstRow + from + _)
        batch.setNumRows(rows)
        batch
      }
      filled ++ { streams.foreach(_.close()); Iterator.empty }
    }
  }

  /** Sized by bytes, so that a batch of images takes no more memory than one of numbers. */
  private def batchRows(projection: Projection, group: RowGroup): Int = {
    val chunks = projection.readers.map(reader => group.chunks(reader.leaf.column).getMeta_data)
    val bytes = chunks.map(chunk => chunk.getTotal_uncompressed_size + 8.0 * chunk.getNum_values).sum
    val most = request.limit.fold(MaxBatchRows)(math.min(_, MaxBatchRows))
    math.max(1, math.min(most.toDouble, BatchBytes * group.rows / math.max(bytes, 1.0)).toInt)
  }
}

private object ParquetDecoder {
  private val MaxBatchRows = 4096
  private val BatchBytes = 4.0 * (1 << 20)
  private val FooterMemory = 32L << 20
}

/** The option `on_bad_files`: `error`, `warn` or `skip`, for files whose footer cannot be read. */
private final case class BadFiles(policy: String) {
  def guard[A](path: String)(read: => A): Option[A] =
    try Some(read)
    catch {
      case failure: IOException if policy != "error" =>
        if (policy == "warn") LoggerFactory.getLogger(getClass).warn(s"Skipping '$path': ${failure.getMessage}.")
        None
    }
}
