package io.github.sparkhf.hub.xet

import java.io.ByteArrayOutputStream

import org.apache.commons.io.IOUtils
import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Cache
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.Response
import io.github.sparkhf.hub.http.TryAgain

/** The calls that ask which chunks are already stored. A failure is a miss. */
private[xet] final class ChunkQueries(cas: CasAccess, uploader: HubClient) {
  import ChunkQueries._

  private val client = uploader.brief(MaxWaitSeconds)

  /** The xorbs that were uploaded together with this chunk. */
  def around(chunk: XetHash): Option[StoredChunks] = orMiss {
    val request = Request("GET", s"/v1/chunks/default/${chunk.hex}", s"look for data in '${cas.name}'")
    cas.send(client, request.copy(accept = Failures, patienceSeconds = 2)) { response =>
      if (response.status == 429 || response.status >= 500) throw new TryAgain(s"HTTP ${response.status}", MaxTries)
      if (response.status == 200) parse(response) else None
    }
  }

  /**
   * The chunks of stored files, looked up once per JVM and job. The server only answers for a file's first chunk and
   * one in 64 MB, so after an edit at the start of a file, the way to its old chunks is through its old first chunk.
   */
  def of(files: Seq[XetFile]): Vector[StoredChunks] = answersByJob.get(cas.id) {
    val firstChunks = pool.map(files)(firstChunk).flatten
    // One answer often covers many files, so the first goes alone, and no file is asked about that an answer covers.
    (firstChunks.take(1) +: firstChunks.drop(1).grouped(QueriesAtOnce).toVector).foldLeft(Vector.empty[StoredChunks]) {
      case (answers, _) if weight(answers) >= StoredChunks.MaxBytes / 2 => answers
      case (answers, chunks) =>
        answers ++ pool.map(chunks.filter(chunk => answers.forall(_.find(chunk).isEmpty)))(c => around(c.hash)).flatten
    }
  }

  private def firstChunk(file: XetFile): Option[HashNode] = orMiss {
    val start = new XetReader(cas).read(client, file, 0, math.min(file.size, Chunker.MaxChunkSize.toLong).toInt)
    val chunker = new Chunker(_ => ())
    chunker.write(start, 0, start.length)
    chunker.finish().headOption.map(_.node)
  }

  private def parse(response: Response): Option[StoredChunks] = {
    val shard = new ByteArrayOutputStream()
    IOUtils.copyLarge(response.body, shard, 0, StoredChunks.MaxBytes + 1L)
    StoredChunks.parse(shard.toByteArray, System.currentTimeMillis() / 1000)
  }

  private def orMiss[A](lookup: => Option[A]): Option[A] =
    try lookup
    catch { case failure: HuggingFaceException => log.info(s"${failure.getMessage} Uploading instead."); None }
}

private object ChunkQueries {
  private val log = LoggerFactory.getLogger(classOf[ChunkQueries])

  private val MaxTries = 4
  private val MaxWaitSeconds = 20
  private val QueriesAtOnce = 8
  private val Failures = (400 to 599).toSet

  private val pool = new Background("xet-lookup", 16)
  private val answersByJob = new Cache[String, Vector[StoredChunks]](2L * StoredChunks.MaxBytes, weight(_) + 1024)

  private def weight(answers: Seq[StoredChunks]): Long = answers.map(_.weight).sum
}
