package io.github.sparkhf.hub.xet

import java.nio.ByteBuffer

/** Writes shards: the records, 48 bytes each, that say what xorbs hold and which of their chunks make up a file. */
private[xet] object Shard {
  final val RecordSize = 48
  final val Version = 2L
  final val HasVerification = 1 << 31
  final val HasSha256 = 1 << 30
  val Magic: XetHash = XetHash.parse("654d6f706552464855006174614461748357817b6a456769a94ad1cd5cd9bda5")
  val Bookend: XetHash = XetHash(-1, -1, -1, -1)

  private val IndexedChunk = 1 << 31

  /** Lists 8 GiB of chunks. The server takes 64 MiB, which leaves room for the terms of any file under 300 GB. */
  private val ListingRecords = 128 * 1024

  /** Consecutive chunks of a xorb, from its chunk number `start`. */
  final case class Term(xorb: XetHash, start: Int, chunks: Seq[HashNode])

  final case class File(hash: XetHash, terms: Seq[Term], sha256: Option[XetHash])

  final case class Listing(xorb: XetHash, chunks: Seq[HashNode], packedLength: Int)

  /** The shards to send for a file and its new xorbs, in order. Only a huge file has more than one. */
  def all(file: File, listings: Seq[Listing], listingRecords: Int = ListingRecords): Iterator[Array[Byte]] = {
    val firstChunk = file.terms.headOption.map(_.chunks.head.hash)
    val firstRecords = listings.scanLeft(0L)(_ + _.chunks.size + 1)
    val groups = listings.zip(firstRecords).groupBy(_._2 / listingRecords).toVector.sortBy(_._1).map(_._2.map(_._1))
    groups.dropRight(1).iterator.map(write(None, _, firstChunk)) ++
      Iterator(write(Some(file), groups.lastOption.getOrElse(Nil), firstChunk))
  }

  private def write(file: Option[File], listings: Seq[Listing], firstChunk: Option[XetHash]): Array[Byte] = {
    val fileRecords = file.map(file => 1 + 2 * file.terms.size + file.sha256.size).getOrElse(0)
    val out = LittleEndian.allocate(RecordSize * (3 + fileRecords + listings.map(_.chunks.size + 1).sum))
    record(out, Magic, Version.toInt)
    file.foreach(writeFile(out, _))
    record(out, Bookend)
    for (listing <- listings) {
      record(out, listing.xorb, 0, listing.chunks.size, size(listing.chunks), listing.packedLength)
      listing.chunks.foldLeft(0) { (offset, chunk) =>
        val flags = if (chunk.hash.isIndexed || firstChunk.contains(chunk.hash)) IndexedChunk else 0
        record(out, chunk.hash, offset, chunk.size.toInt, flags)
        offset + chunk.size.toInt
      }
    }
    record(out, Bookend).array
  }

  private def writeFile(out: ByteBuffer, file: File): Unit = {
    record(out, file.hash, HasVerification | (if (file.sha256.isEmpty) 0 else HasSha256), file.terms.size)
    for (term <- file.terms) record(out, term.xorb, 0, size(term.chunks), term.start, term.start + term.chunks.size)
    for (term <- file.terms) record(out, Hashes.verification(term.chunks))
    file.sha256.foreach(record(out, _))
  }

  private def size(chunks: Seq[HashNode]): Int = chunks.map(_.size).sum.toInt

  private def record(out: ByteBuffer, hash: XetHash, a: Int = 0, b: Int = 0, c: Int = 0, d: Int = 0): ByteBuffer =
    hash.writeTo(out).putInt(a).putInt(b).putInt(c).putInt(d)
}
