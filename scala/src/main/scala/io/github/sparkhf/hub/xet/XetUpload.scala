package io.github.sparkhf.hub.xet

import java.io.InputStream
import java.security.MessageDigest
import java.util.ArrayDeque
import java.util.concurrent.CancellationException
import java.util.concurrent.Semaphore
import java.util.concurrent.atomic.AtomicLong
import java.util.concurrent.atomic.AtomicReference

import org.apache.commons.codec.binary.Hex
import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.upload.StoredObject

/**
 * Chunks, hashes and uploads one file while it is written.
 *
 * New chunks are held back while a deduplication answer may yet make them needless, then packed into xorbs that go up
 * in the background. Each of the two stages has a memory budget for the whole JVM. An upload only ever waits for the
 * second, which frees itself, so uploads cannot block each other, not even several on one thread.
 */
private[xet] final class XetUpload(cas: CasAccess, client: HubClient, withSha256: Boolean, replaced: Seq[XetFile])
    extends ReusingUpload {
  import XetUpload._

  private val writer = new CasWriter(cas, client)
  private val deduplication = new Deduplication(cas, client)
  private val oldChunks = new OldChunks
  private val layout = new FileLayout(chunk => oldChunks.find(chunk).orElse(deduplication.find(chunk)), send)
  private val chunker = new Chunker(chunks => { hold(chunks); release() })
  private val sha256 = if (withSha256) Some(MessageDigest.getInstance("SHA-256")) else None
  private val held = new ArrayDeque[Chunk]()
  private val failure = new AtomicReference[Throwable]()
  private val sentBytes = new AtomicLong()
  private var heldBytes = 0
  private var reservedBytes = 0
  private var size = 0L
  private var hasChunks = false
  private var reuses = false

  override def write(byte: Int): Unit = write(Array(byte.toByte), 0, 1)

  override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
    count(bytes, offset, length)
    chunker.write(bytes, offset, length)
  }

  override def reusing(file: XetFile, content: InputStream): Option[OldContent] =
    try {
      val terms = new XetReader(cas).termsOf(client.brief(LookUpSeconds), file)
      reuses = true
      Some(new StoredContent(file, terms, content, oldChunks, this))
    } catch {
      case failure: HuggingFaceException =>
        log.info(s"${failure.getMessage} Uploading instead.")
        None
    }

  def write(chunk: Chunk): Unit = {
    count(chunk.bytes, 0, chunk.bytes.length)
    chunker.write(chunk)
  }

  override def finish(): StoredObject =
    try {
      throwIfFailed()
      hold(chunker.finish())
      deduplication.await()
      placeUntil(0)
      val digest = sha256.map(state => Hex.encodeHexString(state.digest()))
      val (file, listings) = layout.finish(digest.map(XetHash.parse))
      try Shard.all(file, listings).foreach(writer.putShard)
      catch {
        case limit: HubError if limit.isLimit => throw limit
        case refusal: HuggingFaceException if reuses => throw new ReuseFailed(refusal.getMessage)
        case refusal: HuggingFaceException if deduplication.hasAnswers =>
          // An answer may have named a xorb that is gone. A retry of the task then has to upload everything.
          cas.session.distrustsDeduplication = true
          throw refusal
      }
      StoredObject(size, digest, Some(file.hash.hex), sentBytes = sentBytes.get)
    } finally close()

  override def close(): Unit = {
    failure.compareAndSet(null, new CancellationException("The upload is closed"))
    deduplication.close()
    chunker.discard()
    held.clear()
    reserve(0)
  }

  private def count(bytes: Array[Byte], offset: Int, length: Int): Unit = {
    throwIfFailed()
    size += length
    sha256.foreach(_.update(bytes, offset, length))
  }

  private def throwIfFailed(): Unit = if (failure.get != null) throw failure.get

  private def hold(chunks: Seq[Chunk]): Unit = {
    deduplication.collect()
    // The old file itself tells more than a query would.
    if (size > SmallFileSize && !reuses) {
      if (!hasChunks) {
        deduplication.ask(chunks.head.hash)
        deduplication.askAbout(replaced)
      }
      for (chunk <- chunks if chunk.hash.isIndexed && !layout.knows(chunk.node)) deduplication.ask(chunk.hash)
    }
    hasChunks = true
    chunks.foreach(held.add)
    heldBytes += chunks.map(_.bytes.length).sum
  }

  private def release(): Unit = {
    // Once part of the data is known to be stored, a later chunk's answer is likely to cover what is unknown now.
    def isWorthHolding = deduplication.isWaiting || (deduplication.hasAnswers && !layout.knows(held.getLast.node))

    if (heldBytes > WindowSize || !reserve(heldBytes + layout.openBytes)) deduplication.await()
    placeUntil(if (isWorthHolding) WindowSize else 0)
    if (!reserve(heldBytes + layout.openBytes)) {
      placeUntil(math.max(0, reservedBytes - FileLayout.XorbSize))
      if (heldBytes + layout.openBytes > reservedBytes) layout.seal()
      reserve(heldBytes + layout.openBytes)
    }
  }

  private def placeUntil(bytesLeft: Int): Unit = while (heldBytes > bytesLeft) {
    val chunk = held.remove()
    heldBytes -= chunk.bytes.length
    layout.add(chunk)
  }

  /** Changes this upload's share of the holding budget, unless that has too little left. */
  private def reserve(bytes: Int): Boolean = {
    if (bytes < reservedBytes) holding.release(reservedBytes - bytes)
    val granted = bytes <= reservedBytes || holding.tryAcquire(bytes - reservedBytes)
    if (granted) reservedBytes = bytes
    granted
  }

  private def send(hash: XetHash, chunks: Seq[Chunk]): () => Int = {
    throwIfFailed()
    val bytes = chunks.map(_.bytes.length).sum
    sending.acquire(bytes)
    val packedLength = pool.submit {
      try {
        throwIfFailed()
        val xorb = Xorb.pack(chunks.map(_.bytes))
        writer.putXorb(hash, xorb)
        sentBytes.addAndGet(xorb.length.toLong)
        xorb.length
      } catch { case error: Throwable => failure.compareAndSet(null, error); throw error }
      finally sending.release(bytes)
    }
    () => Background.await(packedLength)
  }
}

private[xet] object XetUpload {

  /** Sending this much takes a fraction of the round trip that asking about it would. */
  val SmallFileSize: Long = 256 * 1024L

  /** Twice the mean distance between the chunks that the server answers for. */
  private val WindowSize = 128 << 20

  private val Budget = math.max(2L * FileLayout.XorbSize, math.min(Runtime.getRuntime.maxMemory / 12, 512L << 20)).toInt
  private val holding = new Semaphore(Budget)
  private val sending = new Semaphore(Budget, true)
  private val LookUpSeconds = 20

  private val log = LoggerFactory.getLogger(classOf[XetUpload])
  private val pool = new Background("xet-upload", 32)
}
