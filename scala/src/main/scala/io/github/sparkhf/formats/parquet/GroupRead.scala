package io.github.sparkhf.formats.parquet

import java.util.concurrent.CancellationException

import scala.util.control.NonFatal

import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.RangeStream
import io.github.sparkhf.store.DataFile

/** The row groups of a part that statistics could not rule out. Without a probe, they are all read whole. */
private final class PartRead(
    val file: DataFile,
    val footer: Footer,
    val input: PartInput,
    val pruning: Pruning,
    val probe: Option[Probe],
    plans: Seq[GroupPlan]
) {
  val groups: Vector[GroupRead] = plans.toVector.map(new GroupRead(this, _))

  /** Those whose downloads are not yet planned. */
  var unplanned: Vector[GroupRead] = groups

  /** From planning, which another part's thread may do. It is thrown in this part's turn. */
  var failure: Option[Throwable] = None

  /** Plans the downloads of the next so many groups, which gives each the streams that it asked for. */
  def planNext(
      count: Int,
      from: PartInput
  )(ask: GroupRead => Seq[Seq[ByteRange]]): Seq[(GroupRead, Seq[RangeStream])] = {
    val (next, rest) = unplanned.splitAt(count)
    unplanned = rest
    try next.zip(from.plan(file, next.map(ask), footer.tail))
    catch { case NonFatal(problem) => failure = Some(problem); Nil }
  }
}

/** One row group on its way to being read: either whole, or late, which is after a probe has found its rows. */
private final class GroupRead(val part: PartRead, var plan: GroupPlan) {
  import GroupRead._

  /** One for each chunk of the plan, once it is known what to fetch. */
  var streams: Seq[RangeStream] = Nil

  /** Whether its other columns wait for the probe. */
  var awaitsProbe: Boolean = false

  /** If it is read whole and probed only to learn the selectivity, how many groups it stands for. */
  var standsFor: Int = 0

  private var tested, kept, pageIndex = Seq.empty[RangeStream]

  private def probe = part.probe.get

  private lazy val testedRanges = probe.chunks.map(plan.chunks(_).ranges)

  private lazy val indexRanges = part.pruning.offsetIndexes(plan.group)

  lazy val testedBytes: Long = testedRanges.flatten.map(_.length).sum

  /** What to fetch of a group that is read whole. */
  def wholeRanges: Seq[Seq[ByteRange]] = plan.chunks.map(_.ranges) ++ (if (standsFor > 0) testedRanges else Nil)

  def startWhole(planned: Seq[RangeStream]): Unit = {
    streams = planned.take(plan.chunks.size)
    tested = planned.drop(plan.chunks.size)
  }

  /** What to fetch first of a group that is read late. A second stream keeps the tested columns for the full rows. */
  def earlyRanges: Seq[Seq[ByteRange]] =
    indexRanges +: (testedRanges ++ (if (testedBytes <= MaxKeptBytes) testedRanges else Nil))

  def startLate(planned: Seq[RangeStream]): Unit = {
    pageIndex = planned.take(1)
    tested = planned.slice(1, 1 + testedRanges.size)
    kept = planned.drop(1 + testedRanges.size)
    awaitsProbe = true
  }

  /** Probes the group and, if it is read late, plans the rest. Gives the matches, and the share of bytes they need. */
  def runProbe(): (Long, Double) = {
    val matches = orIfDamaged(Matches(plan.rows, plan.rows.size, 1.0))(probe.run(plan, tested))
    val picksPages = indexRanges.nonEmpty && matches.pageShare < Selectivity.DenseShare
    plan = plan.copy(rows = matches.rows)
    if (awaitsProbe && matches.count > 0) {
      val chunks =
        if (picksPages) orIfDamaged(plan.chunks)(part.pruning.pagesFor(plan, pageIndex.head)) else plan.chunks
      try fetchRest(chunks)
      catch { case NonFatal(problem) => part.failure = Some(problem) }
    }
    if (matches.count == 0) close() else (tested ++ pageIndex).foreach(_.close())
    (matches.count, if (picksPages || matches.count == 0) matches.pageShare else 1.0)
  }

  def close(): Unit = (streams ++ tested ++ kept ++ pageIndex).foreach(_.close())

  private def fetchRest(chunks: Seq[ChunkPlan]): Unit = {
    val atHand = probe.chunks.zip(kept).toMap
    val missing = chunks.indices.map(at => if (atHand.contains(at)) Nil else chunks(at).ranges)
    val fetched = part.input.plan(part.file, Seq(missing), part.footer.tail).head
    streams = chunks.indices.map(at => atHand.getOrElse(at, fetched(at)))
    plan = plan.copy(chunks = chunks.indices.map(at => if (atHand.contains(at)) plan.chunks(at) else chunks(at)))
  }
}

private object GroupRead {

  /** Larger columns are fetched again if the group has a match, so that memory does not grow with a row group. */
  private val MaxKeptBytes = 16L << 20

  /** Bad data is left for the full read to find, which is in its turn and names the right file. */
  private def orIfDamaged[A](fallback: => A)(read: => A): A =
    try read
    catch {
      case _: DataException => fallback
      case unreachable @ (_: HuggingFaceException | _: CancellationException) => throw unreachable
      case NonFatal(_) => fallback
    }
}
