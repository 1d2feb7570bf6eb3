package io.github.sparkhf.hub.xet

import scala.util.Random

import org.apache.commons.codec.digest.{Blake3 => CodecBlake3}

class HashingSuite extends munit.FunSuite {
  private val keyBytes = Samples.bytes(XetHash.Size, 7)
  private val key = XetHash.read(LittleEndian.wrap(keyBytes), 0)

  private def expected(data: Array[Byte]) = XetHash.read(LittleEndian.wrap(CodecBlake3.keyedHash(keyBytes, data)), 0)

  private def ends(chunks: Seq[Chunk]) = chunks.scanLeft(0)(_ + _.bytes.length).tail.toList

  test("BLAKE3 equals commons-codec around every block, leaf and lane boundary") {
    for (
      size <- (0 to 130) ++ Seq(1, 2, 3, 5, 63, 64, 65, 256, 257, 320, 1025).flatMap(n => n * 1024 - 1 to n * 1024 + 1)
    ) {
      val data = Samples.bytes(size, size.toLong)
      assertEquals(Blake3.hash(key, data), expected(data), s"$size bytes")
    }
  }

  test("messages hashed together have the hashes they have alone") {
    val random = new Random(1)
    for (longest <- Seq(3, 2000, 9000, 140000, 140000)) {
      val bounds = Array.fill(60)(random.nextInt(longest)).scanLeft(5)(_ + _)
      val data = Samples.bytes(bounds.last, random.nextLong())
      val alone = bounds.sliding(2).map(pair => expected(data.slice(pair(0), pair(1)))).toList
      assertEquals(Blake3.hashAll(key, data, bounds).toList, alone)
    }
  }

  test("a hash is spelled as four little-endian words") {
    val hash = XetHash.read(LittleEndian.wrap(Array.tabulate(32)(_.toByte)), 0)
    assertEquals(hash.hex, "07060504030201000f0e0d0c0b0a090817161514131211101f1e1d1c1b1a1918")
    assertEquals(XetHash.parse(hash.hex), hash)
  }

  test("chunk and file hashes equal the published ones") {
    val nodes = Samples.chunks("Hello World!".getBytes("UTF-8")).map(_.node)
    assertEquals(nodes.map(_.hash.hex), Vector("d8d408e608fb9ca213b9909a65d86d725f2de4d8d540324be8a363e7a6e228cb"))
    assertEquals(Hashes.file(nodes).hex, "a9dae0ad88b060bdd7e7c87abdcf95b132c95a0414b06d4f6beb68d287b87165")
    assertEquals(Hashes.file(Samples.chunks(Array.emptyByteArray).map(_.node)), XetHash.Zero)
  }

  test("a tree of several levels has the published xorb and file hashes") {
    val nodes = Seq(
      "0000000000000000000000000000000000000000000000000000000000000000",
      "cfc5d07f6f03c29bbf424132963fe08d19a37d5757aaf520bf08119f05cd56d6",
      "c3e67584b5c4fc2a89837ec39e40f2c8a6bb0b2987ac94cd4b31e5fbdd210a72",
      "0d2beb91b9196929a5ddec9f6e306924ddf4a24268e3e59fd8464738d525af37",
      "adf8773496a9b7319b2e50dc98093f344053b17d8ad37100b9c07d9805988784",
      "4ac202caf347fc1e9c874b1ef6a1c5e619141eb775a6f43f0f0124ccd0060d9e",
      "b3b28636f65c149ea52eb1f94669466f70f033b54cea792824c696ba6ef3c389",
      "0e2c1a002aae913d2c0fc8ddfa4e9e14b7b311b3b0d458726d5d9f6a6318013c"
    ).zipWithIndex.flatMap { case (hex, index) => Seq.fill(2)(HashNode(XetHash.parse(hex), 100L * index)) }
    assertEquals(Hashes.xorb(nodes).hex, "636c65db520ec16e8166f9ec7a0cf9f74b26369077ac60160ec0221c86bc9f77")
    assertEquals(Hashes.file(nodes).hex, "6a90ad0d6f5246ac61f1de898c6944c03e14004a1368e6fb23387108c4d039e0")
  }

  test("chunks end where the published vectors say") {
    val published = List(84493, 134421, 144853, 243318, 271793, 336457, 467529, 494581, 582000, 596735, 616815, 653164,
      678202, 724510, 815591, 827760, 958832, 991092, 1000000)
    assertEquals(ends(Samples.chunks(Samples.bytes(1000000, 0))), published)
    assertEquals(ends(Samples.chunks(Array.fill(1000000)(59.toByte))), (1 to 7).map(_ * 131072).toList :+ 1000000)
  }

  test("a boundary counts from the minimum chunk size on, and not a byte sooner") {
    val data = Samples.bytes(100000, 0)
    def firstChunk(withBoundaryAt: Int) = Samples.chunks(data.drop(84493 - withBoundaryAt)).head.bytes.length
    assertEquals(firstChunk(Chunker.MinChunkSize), Chunker.MinChunkSize)
    assert(firstChunk(Chunker.MinChunkSize - 1) > Chunker.MinChunkSize)
  }

  test("any write sizes give the same chunks, which add up to the input") {
    val random = new Random(2)
    for (size <- Seq(1, 8192, 131073, (2 << 20) - 64, (2 << 20) - 63, 7000000)) {
      val data = Samples.bytes(size, random.nextLong())
      val whole = Samples.chunks(data)
      assert(Array.concat(whole.map(_.bytes): _*).sameElements(data))
      for (largest <- Seq(10, 5000, 3000000))
        assertEquals(Samples.chunks(data, () => random.nextInt(largest)).map(_.node), whole.map(_.node))
    }
  }

  test("a chunk depends on nothing before its start, wherever the batches end") {
    val data = Samples.bytes(9000000, 3)
    val whole = Samples.chunks(data)
    assertEquals(Samples.chunks(data.drop(ends(whole)(10))).map(_.node), whole.drop(11).map(_.node))
  }

  test("CRC-64/NVME has its published check value") {
    assertEquals(CasWriter.crc64Nvme(Seq("1234", "56789").map(_.getBytes("UTF-8"))), 0xae8b14860a799888L)
  }
}
