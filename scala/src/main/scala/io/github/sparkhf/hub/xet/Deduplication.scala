package io.github.sparkhf.hub.xet

import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit.SECONDS
import java.util.concurrent.TimeoutException

import scala.collection.mutable

import io.github.sparkhf.common.Background
import io.github.sparkhf.hub.http.HubClient

/** What one upload knows about stored chunks. It asks in the background, and whatever goes wrong only costs upload. */
private[xet] final class Deduplication(cas: CasAccess, client: HubClient) {
  import Deduplication._

  private val queries = new ChunkQueries(cas, client)
  private val asked = mutable.Set.empty[XetHash]
  private var pending = Vector.empty[CompletableFuture[Seq[StoredChunks]]]
  private var answers = List.empty[StoredChunks]
  @volatile private var stopped = cas.session.distrustsDeduplication

  def isWaiting: Boolean = pending.nonEmpty

  def hasAnswers: Boolean = answers.nonEmpty

  def find(chunk: HashNode): Option[Place] =
    answers.iterator.map(_.find(chunk)).collectFirst { case Some(place) => place }

  def ask(chunk: XetHash): Unit = if (asked.add(chunk)) start(queries.around(chunk).toList)

  def askAbout(files: Seq[XetFile]): Unit = if (files.nonEmpty) start(queries.of(files))

  /** Takes in the answers that have arrived. */
  def collect(): Unit = {
    val (done, rest) = pending.partition(_.isDone)
    pending = rest
    val newestFirst = done.flatMap(_.join()).toList ++ answers
    val weights = newestFirst.scanLeft(0L)(_ + _.weight).tail
    answers = newestFirst.take(math.min(MaxAnswers, weights.count(_ <= StoredChunks.MaxBytes)))
  }

  /** Waits for the open queries. A server that lets them time out is asked nothing more about this file. */
  def await(): Unit = {
    try CompletableFuture.allOf(pending: _*).get(PatienceSeconds, SECONDS)
    catch { case _: TimeoutException => stopped = true }
    collect()
    pending = Vector.empty
  }

  def close(): Unit = {
    stopped = true
    pending = Vector.empty
    answers = Nil
  }

  private def start(query: => Seq[StoredChunks]): Unit =
    if (!stopped) pending :+= pool.submit[Seq[StoredChunks]](if (stopped) Nil else query).exceptionally(_ => Nil)
}

private[xet] object Deduplication {
  val MaxAnswers: Int = 48

  private val PatienceSeconds = 5L
  private val pool = new Background("xet-query", 32)
}
