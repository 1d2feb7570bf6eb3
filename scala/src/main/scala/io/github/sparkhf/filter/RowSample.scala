package io.github.sparkhf.filter

import scala.util.hashing.MurmurHash3

/**
 * Gives each row a random number from 0 to 1, and picks those from `lower` up to `upper`. The number depends only on
 * the seed and on where the row is stored, so neither partitions nor filters change it.
 */
final case class RowSample(lower: Double, upper: Double, seed: Long) {
  import RowSample._

  def fraction: Double = upper - lower

  /** Whether it picks the row of the file that has a given index. */
  def picksIn(path: String): Long => Boolean = {
    val ofPath = MurmurHash3.stringHash(path, 1).toLong << 32 ^ MurmurHash3.stringHash(path, 2)
    val start = mix(mix(seed) + ofPath)
    index => {
      val number = (mix(start + (index + 1) * Step) >>> 11) * Resolution
      lower <= number && number < upper
    }
  }
}

/** SplitMix64, which can give any number of its sequence without those before it. */
object RowSample {
  private val Step = 0x9e3779b97f4a7c15L
  private val Resolution = 1.0 / (1L << 53)

  private def mix(state: Long): Long = {
    val first = (state ^ state >>> 30) * 0xbf58476d1ce4e5b9L
    val second = (first ^ first >>> 27) * 0x94d049bb133111ebL
    second ^ second >>> 31
  }
}
