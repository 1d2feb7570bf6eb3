package io.github.sparkhf.hub.xet

import java.util.SplittableRandom

import scala.util.Random

/** Seeded inputs for the Xet suites. */
object Samples {

  /** SplitMix64 in little-endian order, as in the protocol's published vectors. */
  def bytes(size: Int, seed: Long): Array[Byte] = {
    val random = new SplittableRandom(seed)
    val buffer = LittleEndian.allocate(size + 8)
    while (buffer.position() < size) buffer.putLong(random.nextLong())
    buffer.array.take(size)
  }

  def chunks(data: Array[Byte], writeSize: () => Int = () => Int.MaxValue): Vector[Chunk] = {
    val result = Vector.newBuilder[Chunk]
    val chunker = new Chunker(result ++= _)
    var at = 0
    while (at < data.length) {
      val count = math.min(writeSize(), data.length - at)
      chunker.write(data, at, count)
      at += count
    }
    val last = chunker.finish()
    result.result() ++ last
  }

  /** A chunk with a made-up hash, for tests that never look at the bytes. */
  def chunk(number: Int, size: Int = 100): Chunk =
    new Chunk(XetHash.read(LittleEndian.wrap(bytes(XetHash.Size, number.toLong)), 0), new Array[Byte](size))

  /** Cut short, or with a few bytes changed, most often to the extremes. */
  def damaged(original: Array[Byte], random: Random): Array[Byte] =
    if (random.nextInt(4) == 0) original.take(random.nextInt(original.length))
    else {
      val copy = original.clone()
      for (_ <- 0 to random.nextInt(4))
        copy(random.nextInt(copy.length)) = Vector(0, 0x7f, 0xff, random.nextInt())(random.nextInt(4)).toByte
      copy
    }
}
