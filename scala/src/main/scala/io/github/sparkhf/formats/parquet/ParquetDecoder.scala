package io.github.sparkhf.formats.parquet

import java.io.IOException

import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.slf4j.LoggerFactory

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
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
        def project() = new Projection(footer.schema, request.columns, target, file.path)
        val projection = project()
        val own = footer.groupsIn(part)
        val needed = request.limit.fold(own)(limit => own.takeWhile(_.firstRow - own.head.firstRow < limit))
        def fetch(range: ByteRange): Slice = {
          val inTail = range.start - (file.size - footer.tail.length)
          if (inTail >= 0) Slice(footer.tail, 0, footer.tail.length).drop(inTail.toInt).take(range.length.toInt)
          else Slice(input.fetch(file, range), 0, range.length.toInt)
        }
        val pruning = new Pruning(footer, projection, request.columns, request.condition)
        val plans = pruning.plan(needed, fetch)
        def batches(groups: Iterator[(GroupPlan, Seq[RangeStream])]): Iterator[ColumnarBatch] = {
          val reader = new BatchReader(projection.assemblers, request, plans.map(_.bytes).foldLeft(0L)(math.max))
          groups.flatMap { case (plan, streams) => reader.read(plan, streams) }
        }
        if (request.keepsAll) {
          val streams = input.plan(file, plans.map(_.chunks.map(_.ranges)), footer.tail)
          () => batches(plans.iterator.zip(streams.iterator))
        } else {
          val probe = Probe.of(part, request, plans, projection, () => project())
          val read = new PartRead(file, footer, input, pruning, probe, plans)
          val schedule = input.sharedByTask(new LateSchedule(_))
          schedule.add(read)
          () => batches(schedule.groupsOf(read).map(group => (group.plan, group.streams)))
        }
      }
  }
}

private object ParquetDecoder {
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
