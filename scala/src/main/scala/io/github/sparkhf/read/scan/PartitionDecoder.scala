package io.github.sparkhf.read.scan

import java.util.concurrent.CompletableFuture

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.spark.TaskContext
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.PartitionReader

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.InputFile
import io.github.sparkhf.compat.SkippedRows
import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.api.Decoder
import io.github.sparkhf.formats.api.PreparedPart
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.Prefetcher
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.TaskTraffic

/** Decodes a task's pieces in order, while the next ones are resolved, planned and downloaded. */
private final class PartitionDecoder[A](
    pieces: Vector[PartRows],
    source: FileSource,
    origin: Origin,
    decoder: Decoder,
    hasLimit: Boolean,
    decode: (PartRows, PreparedPart) => Iterator[A]
) extends PartitionReader[A] {
  import PartitionDecoder._

  private val traffic = new Traffic(stage = Option(TaskContext.get()).map(_.stageId()))
  private val prefetcher = new Prefetcher(source, traffic, cautious = hasLimit)
  private val upcoming =
    if (SkippedRows.inThisTask) Iterator.empty else pieces.iterator.filter(piece => decoder.mayHaveRows(piece.part))
  private val begun = mutable.Queue.empty[Pending]

  // Widens as pieces are used up, so a query that stops early touches few files.
  private var lookahead = if (hasLimit) 0 else InitialLookahead
  private var files = 0L
  private var items: Iterator[A] = _
  private var current: A = _

  TaskTraffic.cancelWhenKilled(traffic)

  override def next(): Boolean =
    try {
      while ((items == null || !items.hasNext) && openNext()) ()
      items != null && { current = items.next(); true }
    } catch {
      case NonFatal(failure) if begun.nonEmpty =>
        val file = begun.head.piece.part.file
        val explained = DecodeErrors.explain(failure, file.path, origin.name, origin.format)
        if (explained.isInstanceOf[DataException]) source.forget(file)
        throw explained
    }

  /** Starts on the next pieces, before their rows are asked for. */
  def begin(): Unit =
    while (upcoming.hasNext && begun.size <= math.min(lookahead, decoder.lookahead)) begun += prepare(upcoming.next())

  override def get(): A = current

  override def currentMetricsValues(): Array[CustomTaskMetric] = TrafficMetrics.values(files, traffic)

  override def close(): Unit = {
    prefetcher.close()
    while (begun.nonEmpty) {
      val pending = begun.dequeue()
      pending.prepared.whenComplete((_, _) => pending.input.close())
    }
    items = null
    InputFile.unset()
  }

  private def openNext(): Boolean = {
    if (items != null) {
      items = null
      begun.dequeue().input.close()
      lookahead = math.min(4 * lookahead + 1, MaxLookahead)
    }
    begin()
    begun.headOption.exists { head =>
      val part = head.piece.part
      if (part.start == 0) files += 1
      InputFile.set(part.file.path, part.start, part.end - part.start)
      items = decode(head.piece, Background.await(head.prepared))
      true
    }
  }

  private def prepare(piece: PartRows): Pending = {
    val input = prefetcher.nextInput()
    val prepared = pool.submit {
      try decoder.prepare(piece.part, input)
      finally input.markPlanned()
    }
    Pending(piece, input, prepared)
  }
}

private object PartitionDecoder {
  private val InitialLookahead = 3
  private val MaxLookahead = 1024

  private val pool = new Background("plan", math.min(256, 48 * Runtime.getRuntime.availableProcessors))

  private final case class Pending(piece: PartRows, input: PartInput, prepared: CompletableFuture[PreparedPart])
}
