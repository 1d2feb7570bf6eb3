package io.github.sparkhf.prefetch

import java.io.EOFException
import java.util.Arrays

import scala.collection.immutable.SortedSet
import scala.collection.mutable

import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/**
 * How a decoder gets the bytes of one part: it says early what it will read, and the prefetcher does the rest.
 *
 * @param position
 *   how many of the task's parts come before this one
 */
final class PartInput private[prefetch] (prefetcher: Prefetcher, lane: Prefetcher#Lane, val position: Int)
    extends AutoCloseable {
  private val open = mutable.LinkedHashSet.empty[AutoCloseable]
  private var sweepAt = 1024

  def source: FileSource = prefetcher.source

  def traffic: Traffic = prefetcher.traffic

  /** Fetches now, on this thread. For the little that a plan depends on, such as a footer. */
  def fetch(file: DataFile, range: ByteRange): Array[Byte] =
    source.read(file, range.start, Math.toIntExact(checked(file, range).length), traffic)

  /** A stream that is prefetched after those planned before it. Any file of the dataset can be planned, at any time. */
  def stream(file: DataFile, range: ByteRange): RangeStream = plan(file, Seq(Seq(Seq(range)))).head.head

  def stream(file: DataFile): RangeStream = stream(file, ByteRange(0, file.size))

  /**
   * Plans many streams at once, so that near ranges share a request.
   *
   * @param stages
   *   read one after another; the streams of a stage are read side by side, and each is its ranges end to end
   * @param tail
   *   the last bytes of the file, if they are at hand
   */
  def plan(file: DataFile, stages: Seq[Seq[Seq[ByteRange]]], tail: Array[Byte] = Array.empty): Seq[Seq[RangeStream]] = {
    val tailStart = file.size - tail.length
    val awaited = SortedSet(stages.take(if (lane.isTasksFirst) 1 else 0).flatten.flatMap(_.headOption).map(_.start): _*)
    val wanted = stages.flatten.flatten.map(checked(file, _)).map(r => ByteRange(r.start, math.min(r.end, tailStart)))
    val requests = ByteRange.requests(wanted, prefetcher.blockBytes).flatMap { request =>
      // The task idles until these arrive, and several connections bring them sooner. Ranges from git are rationed.
      val isAwaited = awaited.range(request.start, request.end).nonEmpty
      if (isAwaited && !file.inGit) request.cut(Prefetcher.SmallBlockBytes) else Seq(request)
    }
    val starts = requests.map(_.start).toArray
    val blocks = requests.map(request => new prefetcher.Block(file, request.start, request.length.toInt))
    // When each block is first needed: its stage, plus how far into the stream.
    val neededAt = Array.fill(blocks.size)(Double.MaxValue)

    def streamOf(ranges: Seq[ByteRange], stage: Int): RangeStream = {
      val pieces = Vector.newBuilder[BlockSpan]
      val total = ranges.map(_.length).sum.toDouble
      var done = 0L
      for (range <- ranges) {
        var at = range.start
        while (at < range.end) {
          val piece = if (at >= tailStart) {
            val slice = Slice(tail, (at - tailStart).toInt, (range.end - at).toInt)
            new BlockSpan(slice.length, () => slice, () => ())
          } else {
            val found = Arrays.binarySearch(starts, at)
            val index = if (found >= 0) found else -found - 2
            val block = blocks(index)
            val (offset, length) = ((at - block.offset).toInt, (math.min(range.end, requests(index).end) - at).toInt)
            block.claim()
            neededAt(index) = math.min(neededAt(index), stage + done / total)
            new BlockSpan(length, () => Slice(block.bytes, offset, length), () => block.release())
          }
          pieces += piece
          at += piece.length
          done += piece.length
        }
      }
      closeWithPart(new RangeStream(pieces.result()))
    }

    val streams = stages.toVector.zipWithIndex.map { case (stage, index) => stage.toVector.map(streamOf(_, index)) }
    lane.add(blocks.indices.sortWith(neededAt(_) < neededAt(_)).map(blocks))
    streams
  }

  /** An input with a queue of its own, for a file that is read all the while other downloads are planned. */
  def beside(other: FileSource): PartInput =
    closeWithPart(closeWithPart(new Prefetcher(other, traffic, cautious = true, isMain = false)).nextInput())

  /**
   * The one value that all parts of the task share. The first to ask makes it, given an input with a queue of its own.
   */
  def sharedByTask[A](create: PartInput => A): A = prefetcher.sharedValue(create)

  /** Closes the resource when the part ends, however it ends. */
  def closeWithPart[A <: AutoCloseable](resource: A): A = synchronized {
    if (open.size >= sweepAt) {
      open --= open.collect { case stream: RangeStream if stream.remaining == 0 => stream }
      sweepAt = 2 * open.size + 1024
    }
    open += resource
    resource
  }

  /** Says that the part's first plans are made, which lets the blocks of later parts start. */
  def markPlanned(): Unit = lane.markPlanned()

  override def close(): Unit = synchronized {
    lane.close()
    open.toVector.reverse.foreach(_.close())
    open.clear()
  }

  private def checked(file: DataFile, range: ByteRange): ByteRange =
    if (range.length >= 0 && ByteRange(0, file.size).contains(range)) range
    else throw new EOFException(s"it points to bytes ${range.start} to ${range.end}, but has only ${file.size}")
}

object PartInput {

  /** An input for the driver, to sample files while a dataset loads. */
  def using[A](source: FileSource, cautious: Boolean = true)(read: PartInput => A): A = {
    val prefetcher = new Prefetcher(source, new Traffic, cautious)
    val input = prefetcher.nextInput()
    try read(input)
    finally {
      prefetcher.close()
      input.close()
    }
  }
}
