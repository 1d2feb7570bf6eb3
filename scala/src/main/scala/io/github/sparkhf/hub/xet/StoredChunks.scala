package io.github.sparkhf.hub.xet

import java.nio.ByteBuffer
import java.util.Arrays

import io.github.sparkhf.hub.xet.Shard.RecordSize

/** A xorb whose chunks a file can refer to. */
private[xet] trait KnownXorb {
  def hash: XetHash

  def holds(index: Int, chunk: HashNode): Boolean
}

private[xet] final case class Place(xorb: KnownXorb, index: Int)

/**
 * The answer to a deduplication query: a shard that lists stored xorbs. Its chunk hashes are hashed again with a key,
 * so that only someone who has a chunk can find it.
 *
 * @param headers
 *   the numbers of the records that start a xorb, ascending
 */
private[xet] final class StoredChunks private (shard: ByteBuffer, key: XetHash, headers: Array[Int]) {
  import StoredChunks._

  /** For each chunk, the start of its hash above its record number, sorted: a sixth of the shard's own size. */
  private val index: Array[Long] = {
    val records = headers.flatMap(header => Array.range(header + 1, header + 1 + count(shard, header)))
    val entries = records.map(record => shard.getLong(record * RecordSize) & ~RecordMask | record)
    Arrays.sort(entries)
    entries
  }

  def weight: Long = shard.capacity.toLong

  def find(chunk: HashNode): Option[Place] = {
    // No entry has record number 0, so the search ends just before the first entry with this start.
    val at = -Arrays.binarySearch(index, disguised(chunk).w0 & ~RecordMask) - 1
    if (at == index.length || ((index(at) ^ disguised(chunk).w0) & ~RecordMask) != 0) None
    else {
      val record = (index(at) & RecordMask).toInt
      val header = headers(-Arrays.binarySearch(headers, record) - 2)
      val place = Place(new StoredXorb(header), record - header - 1)
      if (place.xorb.holds(place.index, chunk)) Some(place) else None
    }
  }

  private def disguised(chunk: HashNode): XetHash = if (key == XetHash.Zero) chunk.hash else chunk.hash.keyed(key)

  private final class StoredXorb(header: Int) extends KnownXorb {
    override val hash: XetHash = XetHash.read(shard, header * RecordSize)

    override def holds(index: Int, chunk: HashNode): Boolean = {
      val at = (header + 1 + index) * RecordSize
      index < count(shard, header) && shard.getInt(at + SecondField) == chunk.size &&
      XetHash.read(shard, at) == disguised(chunk)
    }
  }
}

private[xet] object StoredChunks {

  /** Lists about 20 GB of chunks. A longer answer is not used. */
  val MaxBytes: Int = 16 << 20

  private val RecordMask = (1L << 24) - 1
  private val FirstField = XetHash.Size
  private val SecondField = FirstField + 4
  private val FooterSize = 200
  private val KeyInFooter = 72
  private val ExpiryInFooter = 112

  /** Nothing if the shard is malformed, or past the time until which the server promised to keep its xorbs. */
  def parse(bytes: Array[Byte], nowSeconds: Long): Option[StoredChunks] = {
    val shard = LittleEndian.wrap(bytes)
    val isShard = bytes.length >= RecordSize && bytes.length <= MaxBytes && XetHash.read(shard, 0) == Shard.Magic &&
      shard.getLong(FirstField) == Shard.Version
    val hasFooter = isShard && shard.getLong(FirstField + 8) != 0
    val end = if (hasFooter) bytes.length - FooterSize else bytes.length
    for {
      (_, xorbSection) <- if (isShard) section(shard, 1, end / RecordSize)(fileRecords(shard, _)) else None
      (headers, _) <- section(shard, xorbSection, end / RecordSize)(count(shard, _).toLong)
      expiry = if (hasFooter) shard.getLong(end + ExpiryInFooter) else 0L
      if expiry <= 0 || expiry > nowSeconds
    } yield new StoredChunks(shard, if (hasFooter) XetHash.read(shard, end + KeyInFooter) else XetHash.Zero, headers)
  }

  /** The records that start an entry, and the record after the section's bookend. */
  private def section(shard: ByteBuffer, start: Int, limit: Int)(following: Int => Long): Option[(Array[Int], Int)] = {
    val headers = Array.newBuilder[Int]
    var at = start.toLong
    while (at < limit && XetHash.read(shard, at.toInt * RecordSize) != Shard.Bookend) {
      headers += at.toInt
      at = if (count(shard, at.toInt) < 0) limit.toLong else at + 1 + following(at.toInt)
    }
    if (at < limit) Some((headers.result(), at.toInt + 1)) else None
  }

  private def count(shard: ByteBuffer, header: Int): Int = shard.getInt(header * RecordSize + SecondField)

  private def fileRecords(shard: ByteBuffer, header: Int): Long = {
    def flag(bit: Int): Long = if ((shard.getInt(header * RecordSize + FirstField) & bit) == 0) 0 else 1
    count(shard, header) * (1 + flag(Shard.HasVerification)) + flag(Shard.HasSha256)
  }
}
