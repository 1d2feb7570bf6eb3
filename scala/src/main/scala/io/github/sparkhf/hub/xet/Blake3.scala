package io.github.sparkhf.hub.xet

import java.lang.Integer.rotateRight
import java.nio.ByteBuffer
import java.util.Arrays

/**
 * Keyed BLAKE3 of many messages at once.
 *
 * Hashing bounds an upload's speed. On one AVX2 core, commons-codec (whose BLAKE3 Spark 3.3 and 3.4 lack anyway)
 * hashes 0.2 GB/s. Here the tree nodes of all messages go through [[Blake3Lanes]] side by side, at 1.5 GB/s.
 */
private[xet] object Blake3 {
  final val BlockSize = 64
  final val LeafSize = 1024
  final val LeafStart = 1
  final val LeafEnd = 2
  final val Parent = 4
  final val Root = 8
  final val Keyed = 16

  val Constants: Array[Int] = Array(0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a)

  /** The order in which the seven rounds take the words of a block. */
  val Schedule: Array[Int] = {
    val permutation = Array(2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)
    Array.iterate(Array.range(0, 16), 7)(order => permutation.map(order)).flatten
  }

  def hash(key: XetHash, data: Array[Byte]): XetHash = hashAll(key, data, Array(0, data.length))(0)

  /** Hashes each of the messages that lie between consecutive bounds. */
  def hashAll(key: XetHash, data: Array[Byte], bounds: Array[Int]): Array[XetHash] = {
    val keyBytes = key.writeTo(LittleEndian.allocate(XetHash.Size))
    val keyWords = Array.tabulate(8)(word => keyBytes.getInt(4 * word))
    val hashes = new Array[XetHash](bounds.length - 1)
    var level = new Level(keyWords, LittleEndian.wrap(data), bounds, leaves = true)
    while (level.reduce(hashes)) level = new Level(keyWords, level.output, level.outputBounds, leaves = false)
    hashes
  }

  /** One level of every message's tree: its input is the messages themselves, or the values of the level below. */
  private final class Level(key: Array[Int], input: ByteBuffer, bounds: Array[Int], leaves: Boolean) {
    private val nodeSize = if (leaves) LeafSize else BlockSize
    private val mostNodes = (bounds.last - bounds.head) / nodeSize + bounds.length
    private val state = new Array[Int](16)
    private val words = new Array[Int](16)

    val output: ByteBuffer = LittleEndian.allocate(mostNodes * XetHash.Size)
    val outputBounds: Array[Int] = new Array[Int](bounds.length)

    // Full nodes below the root all take the same steps, so they are set aside for the lanes.
    private val sources = new Array[Int](mostNodes)
    private val counters = new Array[Int](mostNodes)
    private val targets = new Array[Int](mostNodes)
    private var fullNodes = 0

    /** Fills in the hashes of the messages whose root is on this level, and tells whether any are left. */
    def reduce(hashes: Array[XetHash]): Boolean = {
      for (message <- hashes.indices) {
        val start = bounds(message)
        val length = bounds(message + 1) - start
        val target = outputBounds(message)
        outputBounds(message + 1) = if (length > nodeSize) split(start, length, target) else target
        if (length <= nodeSize && hashes(message) == null) {
          compressNode(start, length, 0, Root, target)
          hashes(message) = XetHash.read(output, target)
        }
      }
      val inLanes = Blake3Lanes.share(fullNodes)
      if (inLanes > 0) new Blake3Lanes(key, input, output, leaves).compress(sources, counters, targets, inLanes)
      for (node <- inLanes until fullNodes) compressNode(sources(node), nodeSize, counters(node), 0, targets(node))
      outputBounds.last > 0
    }

    /** Returns where the message's values end in the output. */
    private def split(start: Int, length: Int, target: Int): Int = {
      val full = length / nodeSize
      var node = 0
      while (node < full) {
        sources(fullNodes) = start + node * nodeSize
        counters(fullNodes) = if (leaves) node else 0
        targets(fullNodes) = target + node * XetHash.Size
        fullNodes += 1
        node += 1
      }
      val rest = length % nodeSize
      val restTarget = target + full * XetHash.Size
      if (rest > 0 && leaves) compressNode(start + length - rest, rest, full, 0, restTarget)
      // A value without a sibling moves up unchanged.
      else System.arraycopy(input.array, start + length - rest, output.array, restTarget, rest)
      if (rest > 0) restTarget + XetHash.Size else restTarget
    }

    private def compressNode(start: Int, length: Int, counter: Int, lastFlags: Int, target: Int): Unit = {
      System.arraycopy(key, 0, state, 0, 8)
      val blocks = math.max(1, (length + BlockSize - 1) / BlockSize)
      var block = 0
      while (block < blocks) {
        val blockLength = math.min(BlockSize, length - block * BlockSize)
        load(start + block * BlockSize, blockLength)
        val blockFlags = flags(leaves, block, blocks) | (if (block == blocks - 1) lastFlags else 0)
        compressBlock(state, words, counter, blockLength, blockFlags)
        block += 1
      }
      for (word <- 0 until 8) output.putInt(target + 4 * word, state(word))
    }

    private def load(start: Int, length: Int): Unit = {
      Arrays.fill(words, 0)
      var at = 0
      while (at + 4 <= length) {
        words(at >> 2) = input.getInt(start + at)
        at += 4
      }
      while (at < length) {
        words(at >> 2) |= (input.get(start + at) & 0xff) << (8 * (at & 3))
        at += 1
      }
    }
  }

  def flags(leaf: Boolean, block: Int, blocks: Int): Int =
    if (leaf) Keyed | (if (block == 0) LeafStart else 0) | (if (block == blocks - 1) LeafEnd else 0) else Keyed | Parent

  private def compressBlock(state: Array[Int], words: Array[Int], counter: Int, length: Int, flags: Int): Unit = {
    System.arraycopy(Constants, 0, state, 8, 4)
    state(12) = counter
    state(13) = 0
    state(14) = length
    state(15) = flags
    val order = Schedule
    var at = 0
    while (at < order.length) {
      mix(state, 0, 4, 8, 12, words(order(at)), words(order(at + 1)))
      mix(state, 1, 5, 9, 13, words(order(at + 2)), words(order(at + 3)))
      mix(state, 2, 6, 10, 14, words(order(at + 4)), words(order(at + 5)))
      mix(state, 3, 7, 11, 15, words(order(at + 6)), words(order(at + 7)))
      mix(state, 0, 5, 10, 15, words(order(at + 8)), words(order(at + 9)))
      mix(state, 1, 6, 11, 12, words(order(at + 10)), words(order(at + 11)))
      mix(state, 2, 7, 8, 13, words(order(at + 12)), words(order(at + 13)))
      mix(state, 3, 4, 9, 14, words(order(at + 14)), words(order(at + 15)))
      at += 16
    }
    var word = 0
    while (word < 8) {
      state(word) ^= state(word + 8)
      word += 1
    }
  }

  private def mix(state: Array[Int], a: Int, b: Int, c: Int, d: Int, x: Int, y: Int): Unit = {
    state(a) += state(b) + x
    state(d) = rotateRight(state(d) ^ state(a), 16)
    state(c) += state(d)
    state(b) = rotateRight(state(b) ^ state(c), 12)
    state(a) += state(b) + y
    state(d) = rotateRight(state(d) ^ state(a), 8)
    state(c) += state(d)
    state(b) = rotateRight(state(b) ^ state(c), 7)
  }
}
