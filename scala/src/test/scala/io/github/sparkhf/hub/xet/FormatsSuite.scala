package io.github.sparkhf.hub.xet

import java.io.ByteArrayOutputStream
import java.io.IOException

import scala.util.Random

import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorOutputStream

import io.github.sparkhf.Fuzz
import io.github.sparkhf.common.Json

class FormatsSuite extends munit.FunSuite {
  private val text = ("to be, or not to be " * 5000).getBytes("UTF-8")
  private val key = Samples.chunk(-1).hash
  private val nodes = (0 until 12).map(number => Samples.chunk(number, 100 + number).node)

  private def packed(chunks: Array[Byte]*) = {
    val out = new ByteArrayOutputStream()
    Xorb.pack(chunks).writeTo(out)
    out.toByteArray
  }

  private def unpacked(bytes: Array[Byte], count: Int) = Xorb.unpack(bytes, count).map { chunk =>
    val result = new Array[Byte](chunk.size)
    chunk.copyTo(0, result, 0, chunk.size)
    result.toVector
  }

  private def linkedLz4Chunk(content: Array[Byte], encoding: Int) = {
    val frame = new ByteArrayOutputStream()
    val linked =
      new FramedLZ4CompressorOutputStream.Parameters(FramedLZ4CompressorOutputStream.BlockSize.K64, true, false, true)
    val out = new FramedLZ4CompressorOutputStream(frame, linked)
    out.write(content)
    out.close()
    LittleEndian.allocate(8).putInt(frame.size << 8).putInt(content.length << 8 | encoding).array ++ frame.toByteArray
  }

  private def listings(chunks: Seq[HashNode]) =
    chunks.grouped(4).map(some => Shard.Listing(Hashes.xorb(some), some, 1)).toList

  private val file = Shard.File(key, Seq(Shard.Term(key, 0, nodes)), Some(key))

  /** As the server answers a query: chunk hashes disguised by a key, which the footer holds. */
  private def answer(expiry: Long) = {
    val shard = Shard.all(file, listings(nodes.map(node => node.copy(hash = node.hash.keyed(key))))).next()
    LittleEndian.wrap(shard).putLong(40, 200)
    shard ++ key.writeTo(LittleEndian.allocate(200).put(new Array[Byte](72))).putLong(0).putLong(expiry).array
  }

  test("a xorb gives back its chunks; text is compressed and noise is not") {
    val noise = Samples.bytes(70000, 1)
    assertEquals(
      unpacked(packed(text, Array[Byte](1), noise, text), 4),
      Vector(text, Array[Byte](1), noise, text).map(_.toVector)
    )
    assertEquals(packed(noise).length, noise.length + 8)
    assert(packed(text).length < text.length / 10)
  }

  test("compression resumes after a stretch that did not compress") {
    assert(packed(Samples.bytes(70000, 1) +: Seq.fill(100)(text): _*).length < 40 * text.length)
  }

  test("LZ4 frames with linked blocks and byte-grouped chunks of any length are read") {
    assertEquals(unpacked(linkedLz4Chunk(text, 1), 1), Vector(text.toVector))
    for (size <- 8 to 11) {
      val plain = Samples.bytes(size, 2)
      val grouped = plain.indices.sortBy(_ % 4).map(plain(_)).toArray
      assertEquals(unpacked(linkedLz4Chunk(grouped, 2), 1), Vector(plain.toVector))
    }
  }

  test("a damaged xorb is refused, or read within its limits") {
    val random = new Random(3)
    val xorb = packed(text.take(3000), Samples.bytes(20, 1)) ++ linkedLz4Chunk(text.take(300), 2)
    val refused = (1 to 1500).count { _ =>
      try { assert(unpacked(Samples.damaged(xorb, random), 3).forall(_.size <= Chunker.MaxChunkSize)); false }
      catch { case _: IOException => true }
    }
    assert(refused > 750)
    intercept[IOException](Xorb.unpack(xorb, Int.MaxValue))
  }

  test("an answer locates the chunks it lists, and no other") {
    val stored = StoredChunks.parse(answer(expiry = 1001), nowSeconds = 1000).get
    assertEquals(nodes.map(stored.find(_).get.index), nodes.indices.map(_ % 4))
    assertEquals(nodes.map(stored.find(_).get.xorb.hash).distinct.size, 3)
    assertEquals(stored.find(Samples.chunk(99).node), None)
    assertEquals(stored.find(nodes.head.copy(size = 1)), None)
    assert(!stored.find(nodes(3)).get.xorb.holds(4, nodes(4)))
  }

  test("an expired answer is not used") {
    assertEquals(StoredChunks.parse(answer(expiry = 999), nowSeconds = 1000), None)
  }

  test("a damaged answer never throws") {
    val random = new Random(4)
    val shard = answer(expiry = -1)
    val found = (1 to 5000).map { _ =>
      StoredChunks.parse(Samples.damaged(shard, random), 0).fold(0)(stored => nodes.count(stored.find(_).nonEmpty))
    }
    assert(found.contains(0) && found.contains(nodes.size))
  }

  test("the xorbs of a huge file are listed in several shards, and the file comes last") {
    val shards = Shard.all(file, listings(nodes), listingRecords = 5).toList
    assertEquals(
      shards.map(shard => XetHash.read(LittleEndian.wrap(shard), 48)),
      List(Shard.Bookend, Shard.Bookend, key)
    )
    assertEquals(shards.map(shard => nodes.count(StoredChunks.parse(shard, 0).get.find(_).nonEmpty)), List(4, 4, 4))
  }

  test("a reconstruction that leaves part of the range out is refused") {
    def parse(skip: Int, fetchedChunks: Int) = Reconstruction.parse(
      Json.parse(
        s"""{"offset_into_first_range": $skip,
        "terms": [{"hash": "x", "unpacked_length": 100, "range": {"start": 1, "end": 3}}],
        "fetch_info": {"x": [{"range": {"start": 0, "end": $fetchedChunks}, "url": "u", "url_range": {"start": 0, "end": 9}}]}}"""
      ),
      length = 90
    )
    assertEquals(
      parse(skip = 10, fetchedChunks = 3).map(term => (term.position, term.fetch.length)),
      Vector((-10L, 10))
    )
    for ((skip, fetchedChunks) <- Seq((11, 3), (-1, 3), (0, 2))) intercept[IOException](parse(skip, fetchedChunks))
  }

  test("a mangled reconstruction is refused, or covers the range") {
    val range = """{"start": 1, "end": 3}"""
    val terms = s""""terms": [{"hash": "x", "unpacked_length": 100, "range": $range}], "offset_into_first_range": 5"""
    Fuzz[IOException](
      s"""{$terms, "fetch_info": {"x": [{"range": $range, "url": "u", "url_range": $range}]}}""",
      s"""{$terms, "xorbs": {"x": [{"url": "u", "ranges": [{"chunks": $range, "bytes": $range}]}]}}"""
    ) { text =>
      val parts = Reconstruction.parse(Json.mapper.readTree(text), 90)
      assert(parts.head.position <= 0 && parts.last.position + parts.last.size >= 90)
    }
  }
}
