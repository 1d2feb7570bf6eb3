package io.github.sparkhf.hub.xet

import java.lang.Integer.rotateRight
import java.nio.ByteBuffer
import java.util.Arrays

/**
 * Compresses 256 full BLAKE3 nodes side by side. Each word of the state is an array with one lane per node, so that
 * every step is a plain counted loop, which the JIT compiler turns into vector instructions.
 *
 * Keep the loops small, of constant length and on one index: otherwise they silently run several times slower.
 */
private[xet] final class Blake3Lanes(key: Array[Int], input: ByteBuffer, output: ByteBuffer, leaves: Boolean) {
  import Blake3Lanes._

  private val state = Array.fill(16)(new Array[Int](Lanes))
  private val words = Array.fill(16)(new Array[Int](Lanes))
  private val blocks = if (leaves) Blake3.LeafSize / Blake3.BlockSize else 1

  /** Node `i` starts at `sources(i)` in the input, and its value goes to `targets(i)` in the output. */
  def compress(sources: Array[Int], counters: Array[Int], targets: Array[Int], count: Int): Unit =
    for (first <- 0 until count by Lanes) {
      // Spare lanes work on offset 0, and their result is dropped.
      val laneSources = Arrays.copyOfRange(sources, first, first + Lanes)
      val laneCounters = Arrays.copyOfRange(counters, first, first + Lanes)
      for (word <- 0 until 8) Arrays.fill(state(word), key(word))
      for (block <- 0 until blocks) compressBlock(laneSources, laneCounters, block)
      for (word <- 0 until 8) store(state(word), targets, first, math.min(Lanes, count - first), 4 * word)
    }

  private def compressBlock(sources: Array[Int], counters: Array[Int], block: Int): Unit = {
    for (word <- 0 until 16 by 4) {
      val offset = block * Blake3.BlockSize + 4 * word
      load(input, sources, offset, words(word), words(word + 1), words(word + 2), words(word + 3))
    }
    for (word <- 0 until 4) Arrays.fill(state(8 + word), Blake3.Constants(word))
    System.arraycopy(counters, 0, state(12), 0, Lanes)
    Arrays.fill(state(13), 0)
    Arrays.fill(state(14), Blake3.BlockSize)
    Arrays.fill(state(15), Blake3.flags(leaves, block, blocks))
    val order = Blake3.Schedule
    var step = 0
    while (2 * step < order.length) {
      // A round mixes the four columns of the 4 x 4 state, then its four diagonals.
      val column = step & 3
      val slant = (step >> 2) & 1
      val b = state(4 + ((column + slant) & 3))
      val c = state(8 + ((column + 2 * slant) & 3))
      val d = state(12 + ((column + 3 * slant) & 3))
      mix(state(column), b, c, d, words(order(2 * step)), words(order(2 * step + 1)))
      step += 1
    }
    for (word <- 0 until 8) xor(state(word), state(word + 8))
  }

  private def store(values: Array[Int], targets: Array[Int], first: Int, count: Int, offset: Int): Unit = {
    var lane = 0
    while (lane < count) {
      output.putInt(targets(first + lane) + offset, values(lane))
      lane += 1
    }
  }
}

private[xet] object Blake3Lanes {
  private type Row = Array[Int]

  // State and block together fill a 32 KiB first-level cache.
  private final val Lanes = 256

  /** How many of these nodes to compress in lanes: a last, mostly empty pass is slower than going one by one. */
  def share(nodes: Int): Int = if (nodes % Lanes < Lanes / 4) nodes - nodes % Lanes else nodes

  private def load(input: ByteBuffer, sources: Row, offset: Int, a: Row, b: Row, c: Row, d: Row): Unit = {
    var lane = 0
    while (lane < Lanes) {
      val low = input.getLong(sources(lane) + offset)
      val high = input.getLong(sources(lane) + offset + 8)
      a(lane) = low.toInt
      b(lane) = (low >>> 32).toInt
      c(lane) = high.toInt
      d(lane) = (high >>> 32).toInt
      lane += 1
    }
  }

  private def mix(a: Row, b: Row, c: Row, d: Row, x: Row, y: Row): Unit = {
    var lane = 0
    while (lane < Lanes) {
      val a1 = a(lane) + b(lane) + x(lane)
      val d1 = rotateRight(d(lane) ^ a1, 16)
      val c1 = c(lane) + d1
      val b1 = rotateRight(b(lane) ^ c1, 12)
      val a2 = a1 + b1 + y(lane)
      val d2 = rotateRight(d1 ^ a2, 8)
      val c2 = c1 + d2
      a(lane) = a2
      b(lane) = rotateRight(b1 ^ c2, 7)
      c(lane) = c2
      d(lane) = d2
      lane += 1
    }
  }

  private def xor(target: Row, other: Row): Unit = {
    var lane = 0
    while (lane < Lanes) {
      target(lane) ^= other(lane)
      lane += 1
    }
  }
}
