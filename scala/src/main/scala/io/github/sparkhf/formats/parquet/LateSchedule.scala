package io.github.sparkhf.formats.parquet

import scala.collection.mutable

import io.github.sparkhf.prefetch.PartInput

/**
 * Plans the downloads of a task that has a filter, in order and across its files. While few rows pass, it fetches the
 * tested columns far ahead, probes them less far ahead, and fetches the rest only for matches, so that the round trips
 * overlap. While many pass, it fetches whole row groups, and probes one now and then.
 *
 * @param early
 *   for the tested columns, which must not queue behind the others
 */
private final class LateSchedule(early: PartInput) {
  import LateSchedule._

  private val selectivity = new Selectivity
  private val prepared = mutable.Map.empty[Int, PartRead]
  private var planningAt = 0

  /** The groups that are planned and not yet read, apart from those of parts without a probe. */
  private val ahead = mutable.Queue.empty[GroupRead]

  // Grows while row groups are read whole, as the prefetcher's window does.
  private var wholeReach = FirstWholeReach
  private var unwatchedBytes = 0L
  private var unwatchedGroups = 0
  private var lastProbe: Option[Probe] = None

  /** Takes a part from the thread that prepared it. */
  def add(part: PartRead): Unit = synchronized {
    prepared(part.input.position) = part
    planAhead()
  }

  /** The part's groups that have rows to read, with their streams planned. Only for the task's thread. */
  def groupsOf(part: PartRead): Iterator[GroupRead] = {
    synchronized {
      // Earlier parts may have been skipped, or left unfinished.
      while (planningAt < part.input.position) { prepared -= planningAt; planningAt += 1 }
      while (ahead.headOption.exists(_.part.input.position < part.input.position)) ahead.dequeue().close()
    }
    part.groups.iterator.map(takeTurn).filter(_.plan.rows.ranges.nonEmpty)
  }

  private def takeTurn(group: GroupRead): GroupRead = {
    Iterator.continually(nextToProbe()).takeWhile(_.nonEmpty).foreach(next => probe(next.get))
    group.part.failure.foreach(throw _)
    if (group.standsFor > 0) probe(group)
    synchronized {
      if (ahead.headOption.contains(group)) ahead.dequeue()
      if (selectivity.isDense) wholeReach = math.min(wholeReach + group.plan.bytes, MaxWholeReach)
    }
    group
  }

  private def nextToProbe(): Option[GroupRead] = synchronized {
    planAhead()
    var distance, fetching = 0L
    val inReach = ahead.iterator.takeWhile { group =>
      val isNear = distance < ProbeReach && fetching < FetchReach
      distance += weight(group)
      if (group.streams.nonEmpty && group.plan.rows.ranges.nonEmpty) fetching += group.plan.bytes
      isNear
    }
    inReach.find(_.awaitsProbe)
  }

  private def probe(group: GroupRead): Unit = {
    if (lastProbe != group.part.probe) lastProbe.foreach(_.rest())
    lastProbe = group.part.probe
    val (matches, byteShare) = group.runProbe()
    synchronized {
      group.awaitsProbe = false
      selectivity.record(byteShare, matches, math.max(1, group.standsFor))
    }
  }

  private def planAhead(): Unit = while (prepared.get(planningAt).exists(planMoreOf)) ()

  /** False if enough is planned for now. */
  private def planMoreOf(part: PartRead): Boolean = {
    val before = (planningAt, part.unplanned.size)
    // Whole groups must wait for the probes before them, or they would take the memory that the matches need.
    def isProbing = ahead.exists(_.awaitsProbe)
    if (part.unplanned.isEmpty || part.failure.nonEmpty) {
      prepared -= planningAt
      planningAt += 1
    } else if (part.probe.isEmpty) {
      if (!isProbing) planWhole(part, part.unplanned.size)
    } else if (selectivity.groupsToSee > 0) {
      if (!isProbing) planLate(part, selectivity.groupsToSee)
    } else if (selectivity.isDense) {
      if (!isProbing && ahead.iterator.map(_.plan.bytes).sum < wholeReach) planWatched(part)
    } else if (ahead.iterator.map(weight).sum < 2 * ProbeReach) planLate(part, runOf(part, ProbeReach)(weight))
    (planningAt, part.unplanned.size) != before
  }

  private def planLate(part: PartRead, count: Int): Unit = {
    wholeReach = FirstWholeReach
    for ((group, streams) <- part.planNext(count, early)(_.earlyRanges)) {
      group.startLate(streams)
      ahead += group
    }
  }

  private def planWatched(part: PartRead): Unit = {
    val run = part.unplanned.take(runOf(part, wholeReach)(_.plan.bytes))
    for (group <- run) {
      unwatchedBytes += group.plan.bytes
      unwatchedGroups += 1
      if (unwatchedBytes >= math.max(MinUnwatchedBytes, WatchedShare * group.testedBytes)) {
        group.standsFor = unwatchedGroups
        unwatchedBytes = 0
        unwatchedGroups = 0
      }
    }
    planWhole(part, run.size)
    if (part.failure.isEmpty) ahead ++= run
  }

  private def planWhole(part: PartRead, count: Int): Unit =
    for ((group, streams) <- part.planNext(count, part.input)(_.wholeRanges)) group.startWhole(streams)

  /** How many of the part's next groups it takes to reach the size. */
  private def runOf(part: PartRead, reach: Long)(size: GroupRead => Long): Int =
    part.unplanned.iterator.scanLeft(0L)(_ + size(_)).takeWhile(_ < reach).size
}

private object LateSchedule {

  /** How far ahead groups are probed, by [[weight]]. Their tested columns are fetched twice as far ahead. */
  private val ProbeReach = 16L << 20

  /** Probing pauses while this many bytes of matches wait to be read. */
  private val FetchReach = 32L << 20

  private val FirstWholeReach = 16L << 20
  private val MaxWholeReach = 128L << 20

  /** While groups are read whole, probes decode at most one byte in this many a second time. */
  private val WatchedShare = 64
  private val MinUnwatchedBytes = 4L << 20

  /** Each counts for something, which bounds their number too. */
  private def weight(group: GroupRead): Long = group.testedBytes + (256L << 10)
}
