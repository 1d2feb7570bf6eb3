package io.github.sparkhf.prefetch

import java.util.concurrent.CompletableFuture
import java.util.concurrent.atomic.AtomicInteger
import java.util.{ArrayDeque => JavaDeque}

import io.github.sparkhf.common.Background
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/**
 * Downloads one task's blocks ahead of its decoder, in the order they will be read. All tasks of a JVM share one memory
 * budget. A block that is waited for starts at once whatever the budget, so a poor plan costs only time.
 *
 * @param cautious
 *   whether the task is likely to stop early, as under a limit
 * @param isMain
 *   false for one that serves a task beside its main one, and may close first
 * @param takesShare
 *   whether it counts like a task among those that share the budget, though it is not a main one
 * @param headStart
 *   for one that begins before its reader does, how many bytes it may fetch until then
 */
final class Prefetcher(
    val source: FileSource,
    val traffic: Traffic,
    cautious: Boolean,
    isMain: Boolean = true,
    takesShare: Boolean = false,
    headStart: Option[Long] = None
) extends AutoCloseable {
  import Prefetcher._

  private val lanes = new JavaDeque[Lane]()
  private var held = 0L
  private var downloading = 0
  private var hasBegun = headStart.nonEmpty
  private var closed = false
  private var inputs = 0
  private var shared: Option[(Prefetcher, Any)] = None

  // Grows with what is consumed, so a query that stops early wastes little.
  private var window =
    headStart.getOrElse(if (cautious) 2L * SmallBlockBytes else UsualWindowBytes).min(MaxWindowBytes)
  private val pace = new Pace(SmallBlockBytes, leastBytes = 4L * BlockBytes, mostBytes = MaxWindowBytes)

  private val isCounted = isMain || takesShare
  if (isCounted) activeTasks.incrementAndGet()

  private[prefetch] val blockBytes: Int = if (cautious) SmallBlockBytes else BlockBytes

  /** The input of the task's next part. Its blocks wait until all earlier parts are planned. */
  def nextInput(): PartInput = synchronized {
    val lane = new Lane
    lanes.add(lane)
    inputs += 1
    new PartInput(this, lane, inputs - 1)
  }

  private[prefetch] def sharedValue[A](create: PartInput => A): A = synchronized {
    if (shared.isEmpty) {
      val second = new Prefetcher(source, traffic, cautious, isMain = false)
      if (closed) second.close()
      shared = Some((second, create(second.nextInput())))
    }
    shared.get._2.asInstanceOf[A]
  }

  override def close(): Unit = synchronized {
    if (isCounted && !closed) activeTasks.decrementAndGet()
    closed = true
    lanes.clear()
    shared.foreach(_._1.close())
    if (isMain) traffic.cancel()
  }

  private def startWhatFits(): Unit = {
    val allowed = math.min(window, budget / math.max(1, activeTasks.get))
    def fits(block: Prefetcher#Block): Boolean = {
      val fitsLink = downloading < MaxDownloads && pace.hasRoomFor(block.length)
      val fitsMemory = held == 0 || held + block.length <= allowed
      block.isSettled || fitsLink && fitsMemory
    }
    val inOrder = lanes.iterator
    var blocked = closed
    while (!blocked && inOrder.hasNext) {
      val lane = inOrder.next()
      while (!lane.waiting.isEmpty && fits(lane.waiting.peek)) lane.waiting.poll().start()
      blocked = !lane.waiting.isEmpty || !lane.planned
    }
  }

  private def update(change: => Unit): Unit = synchronized { change; startWhatFits() }

  /** The blocks of one part. */
  private[prefetch] final class Lane {
    private[Prefetcher] val waiting = new JavaDeque[Prefetcher#Block]()
    private[Prefetcher] var planned = false

    /** Whether the task has nothing to decode until this lane's next blocks arrive. */
    def isTasksFirst: Boolean = Prefetcher.this.synchronized(!hasBegun && (lanes.peek eq this))

    def add(blocks: Seq[Prefetcher#Block]): Unit = update {
      hasBegun ||= lanes.peek eq this
      blocks.foreach(waiting.add)
    }

    def markPlanned(): Unit = update { planned = true }

    def close(): Unit = update(lanes.remove(this))
  }

  /** A range that is fetched by one request, and dropped when its last reader has passed it. */
  private[prefetch] final class Block(file: DataFile, val offset: Long, val length: Int) {
    private var download: CompletableFuture[Array[Byte]] = _
    private var readers = 0

    def claim(): Unit = readers += 1

    def bytes: Array[Byte] = Background.await(Prefetcher.this.synchronized { start(); download })

    def release(): Unit = update {
      readers -= 1
      if (readers == 0 && download != null) {
        download = null
        held -= length
        window = math.min(window + 2L * length, MaxWindowBytes)
      }
    }

    private[Prefetcher] def isSettled: Boolean = download != null || readers == 0

    private[Prefetcher] def start(): Unit = if (!isSettled) {
      held += length
      downloading += 1
      pace.started(length)
      val began = System.nanoTime()
      download = pool.submit {
        try source.read(file, offset, length, traffic)
        finally
          update {
            downloading -= 1
            pace.finished(length, System.nanoTime() - began)
          }
      }
    }
  }
}

object Prefetcher {
  // Just under a power of two, so that an array with its header fills whole regions of the heap.
  private[prefetch] val SmallBlockBytes: Int = (1 << 20) - 64
  private val BlockBytes = 4 * SmallBlockBytes
  val UsualWindowBytes: Long = 6L * BlockBytes
  private val MaxWindowBytes = 128L << 20
  private val MaxDownloads = 48

  private val budget = math.min(Runtime.getRuntime.maxMemory / 8, 1L << 30)
  private val activeTasks = new AtomicInteger()
  private val pool = new Background("download", math.min(256, 32 * (Runtime.getRuntime.availableProcessors + 1)))
}
