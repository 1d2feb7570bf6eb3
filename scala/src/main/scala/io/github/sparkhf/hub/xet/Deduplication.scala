package io.github.sparkhf.hub.xet

import java.io.ByteArrayOutputStream
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit.SECONDS
import java.util.concurrent.TimeoutException

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.commons.io.IOUtils
import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Cache
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.TryAgain

/** Asks in the background which of one file's chunks are already stored. Whatever goes wrong here only costs upload. */
private[xet] final class Deduplication(cas: CasAccess, client: HubClient) {
  import Deduplication._

  private val session = cas.session
  private val asked = mutable.Set.empty[XetHash]
  private var pending = Vector.empty[CompletableFuture[Option[StoredChunks]]]
  private var answers = List.empty[StoredChunks]
  @volatile private var stopped = session.distrustsDeduplication

  def isWaiting: Boolean = pending.nonEmpty

  def hasAnswers: Boolean = answers.nonEmpty

  def find(chunk: Node): Option[Place] = answers.iterator.map(_.find(chunk)).collectFirst { case Some(place) => place }

  def ask(chunk: XetHash): Unit = if (asked.add(chunk)) start(query(chunk))

  /**
   * Finds the chunks of a stored file. The server only answers for a file's first chunk and one in 64 MB, so after an
   * edit at the start of a file, the way to its old chunks is through its old first chunk.
   */
  def askAbout(file: XetFile): Unit = start(replacedFiles.get((cas.id, file.hash)) {
    val head = new XetReader(cas).read(client, file, 0, math.min(file.size, Chunker.MaxChunkSize.toLong).toInt)
    val chunker = new Chunker(_ => ())
    chunker.write(head, 0, head.length)
    query(chunker.finish().head.hash)
  })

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

  private def start(work: => Option[StoredChunks]): Unit = if (!stopped) pending :+= pool.submit {
    try if (stopped) None else work
    catch { case NonFatal(failure) => log.info(s"Uploading without deduplication: ${failure.getMessage}"); None }
  }

  private def query(chunk: XetHash): Option[StoredChunks] =
    session.chunkPrefixes.iterator.map(queryUnder(_, chunk)).collectFirst { case Some(answer) => answer }

  private def queryUnder(prefix: String, chunk: XetHash): Option[StoredChunks] = {
    val path = s"/v1/chunks/$prefix/${chunk.hex}"
    cas.send(client, Request("GET", path, s"look for data in '${cas.name}'", accept = Failures, patienceSeconds = 2)) {
      case response if response.status == 200 =>
        session.chunkPrefixes = List(prefix)
        val shard = new ByteArrayOutputStream()
        IOUtils.copyLarge(response.body, shard, 0, StoredChunks.MaxBytes + 1L)
        StoredChunks.parse(shard.toByteArray, System.currentTimeMillis() / 1000)
      case response if response.status == 429 || response.status >= 500 =>
        throw new TryAgain(s"HTTP ${response.status}", MaxTries)
      case response =>
        if (response.status == 400) session.chunkPrefixes = session.chunkPrefixes.filter(_ != prefix)
        None
    }
  }
}

private[xet] object Deduplication {
  private val log = LoggerFactory.getLogger(classOf[Deduplication])

  val MaxAnswers: Int = 48

  private val PatienceSeconds = 5L
  private val MaxTries = 4
  private val Failures = (400 to 599).toSet

  private val pool = new Background("xet-query", 16)
  private val replacedFiles =
    new Cache[(String, String), Option[StoredChunks]](StoredChunks.MaxBytes.toLong, _.fold(0L)(_.weight) + 1024)
}
