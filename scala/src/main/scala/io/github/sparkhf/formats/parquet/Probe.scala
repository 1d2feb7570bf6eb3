package io.github.sparkhf.formats.parquet

import scala.collection.mutable.ArrayBuffer

import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.formats.api.EarlyTest
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.ScanRequest
import io.github.sparkhf.prefetch.RangeStream

/**
 * What a probe found in a row group.
 *
 * @param rows
 *   all that may pass, and others between them
 * @param pageShare
 *   about how many of the group's pages hold such rows, from 0 to 1
 */
private final case class Matches(rows: RowRanges, count: Long, pageShare: Double)

/**
 * Finds the rows of a part that pass a test, from the test's columns alone.
 *
 * @param read
 *   the stored columns of the whole query, in the order of a plan's chunks
 * @param assemblers
 *   makes new ones, which give null for all that the test does not read
 */
private final class Probe(
    part: FilePart,
    request: ScanRequest,
    test: EarlyTest,
    read: Seq[Int],
    tested: Set[Int],
    assemblers: () => Seq[Assembler],
    storedBytes: Long
) {
  import Probe._

  private var reader: Option[BatchReader] = None

  /** Which chunks of a plan it reads. */
  val chunks: Seq[Int] = read.indices.filter(index => tested(read(index)))

  /** Frees its buffers until they are needed again. */
  def rest(): Unit = reader = None

  /** Only for the task's thread. `streams` are those of `chunks`. */
  def run(plan: GroupPlan, streams: Seq[RangeStream]): Matches = {
    if (reader.isEmpty) reader = Some(new BatchReader(assemblers(), request, storedBytes))
    val (group, passes) = (plan.group, test.in(part))
    val pages = pageCount(group)
    val pageRows = math.ceil(group.rows.toDouble / pages).toLong
    val smallGap = (SmallGapBytes * group.rows / math.max(1L, read.map(group.range(_).length).sum)).toLong
    val found = ArrayBuffer.empty[(Long, Long)]
    var start, end, count, pagesHit, seen = 0L
    var isDense = false

    val batches = reader.get.read(plan.copy(chunks = chunks.map(plan.chunks)), streams)
    while (!isDense && batches.hasNext) {
      val batch = batches.next()
      val first = reader.get.firstRow
      var index = 0
      while (index < batch.numRows) {
        if (passes(batch.getRow(index))) {
          val row = first + index
          if (count == 0 || row / pageRows != (end - 1) / pageRows) pagesHit += 1
          if (count == 0 || row - end > smallGap) { found += ((start, end)); start = row }
          end = row + 1
          count += 1
        }
        index += 1
      }
      seen += batch.numRows
      isDense = seen >= plan.rows.size / SeenShare && count >= Selectivity.TellingMatches &&
        pagesHit >= Selectivity.DenseShare * math.ceil(seen.toDouble / pageRows)
      // The rest is likely to be as dense, and to test it would only delay the download.
      if (isDense) end = group.rows
    }
    val rows = RowRanges.of((found += ((start, end))).toVector).intersect(plan.rows)
    Matches(rows, count, if (isDense) 1.0 else math.min(1.0, pagesHit / math.ceil(plan.rows.size.toDouble / pageRows)))
  }

  /** Of the largest column. */
  private def pageCount(group: RowGroup): Long = {
    val column = read.maxBy(group.range(_).length)
    val stated = group.pageCounts(column).map(_._2).sum
    if (stated > 0) stated else 1 + group.range(column).length / UsualPageBytes
  }
}

private object Probe {

  /** Rows that take less than this between two matches cost more to skip than to read. */
  private val SmallGapBytes = 32.0 * 1024
  private val UsualPageBytes = 1L << 20

  /** One row in this many is tested before a row group may be called dense. */
  private val SeenShare = 16

  /** Each request for a test's columns must stand to save this much. */
  private val MinSavedBytes = 64L << 10
  private val MaxTestedShare = 2.0 / 3

  /**
   * A probe for as much of the request's filter as is cheap to read first, if any is.
   *
   * @param project
   *   makes a new projection like `projection`
   */
  def of(
      part: FilePart,
      request: ScanRequest,
      plans: Seq[GroupPlan],
      projection: Projection,
      project: () => Projection
  ): Option[Probe] = {
    val read = projection.readers.map(_.leaf.column)
    val bytes = read.zipWithIndex.map { case (column, at) => column -> plans.map(_.chunks(at).bytes).sum }.toMap
    val total = bytes.values.sum
    def narrowed(from: Projection, paths: Set[ColumnPath]) =
      Assembler.narrowFields(request.columns, from.assemblers, paths, reader => bytes(reader.leaf.column))
    def columnsOf(paths: Set[ColumnPath]) = Assembler.readersOf(narrowed(projection, paths)).map(_.leaf.column).toSet
    def canAfford(paths: Set[ColumnPath]): Boolean = {
      val columns = columnsOf(paths)
      val tested = columns.toSeq.map(bytes).sum
      val requests = math.max(1, columns.count(column => !columns(column - 1)))
      tested <= MaxTestedShare * total && total - tested >= MinSavedBytes * requests * plans.size
    }
    // Ranges from git are rationed.
    if (plans.isEmpty || part.file.inGit || !canAfford(Set.empty)) None
    else
      EarlyTest.of(request, canAfford).map { test =>
        val storedBytes = plans.map(_.bytes).max
        new Probe(part, request, test, read, columnsOf(test.paths), () => narrowed(project(), test.paths), storedBytes)
      }
  }
}
