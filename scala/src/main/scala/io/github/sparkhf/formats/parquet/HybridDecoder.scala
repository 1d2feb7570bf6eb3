package io.github.sparkhf.formats.parquet

import java.io.EOFException
import java.io.IOException
import java.util.Arrays

import io.github.sparkhf.prefetch.Slice

/** Parquet's mix of runs and bit-packed groups, in bulk; the library's decoder gives one value a call. */
private final class HybridDecoder(data: Slice, bitWidth: Int) {
  if (bitWidth < 0 || bitWidth > 32) throw new IOException(s"a page has the impossible bit width $bitWidth")

  private val mask = (1L << bitWidth) - 1
  private var at = data.offset
  private var leftInRun = 0L
  private var isPacked = false
  private var repeated = 0
  private var bits = 0L
  private var bitCount = 0

  def read(target: Array[Int], count: Int): Unit = {
    var done = 0
    while (done < count) {
      val end = done + take(count - done)
      if (isPacked) while (done < end) { target(done) = unpack(); done += 1 }
      else { Arrays.fill(target, done, end, repeated); done = end }
    }
  }

  def read(target: Array[Byte], count: Int): Unit = {
    var done = 0
    while (done < count) {
      val end = done + take(count - done)
      if (isPacked) while (done < end) { target(done) = unpack().toByte; done += 1 }
      else { Arrays.fill(target, done, end, repeated.toByte); done = end }
    }
  }

  /** Up to so many values from one run. */
  private def take(wanted: Int): Int = {
    if (leftInRun == 0) startRun()
    val count = math.min(leftInRun, wanted.toLong).toInt
    leftInRun -= count
    count
  }

  private def startRun(): Unit = {
    var header = 0L
    var shift = 0
    var byte = 0x80
    while (byte >= 0x80) { byte = nextByte(); header |= (byte & 0x7fL) << shift; shift += 7 }
    isPacked = (header & 1) == 1
    leftInRun = (header >>> 1 & 0xffffffffL) * (if (isPacked) 8 else 1)
    repeated = 0
    shift = 0
    while (!isPacked && shift < bitWidth) { repeated |= nextByte() << shift; shift += 8 }
  }

  private def unpack(): Int = {
    while (bitCount < bitWidth) { bits |= nextByte().toLong << bitCount; bitCount += 8 }
    val value = (bits & mask).toInt
    bits >>>= bitWidth
    bitCount -= bitWidth
    value
  }

  private def nextByte(): Int = {
    if (at >= data.end) throw new EOFException("a page ends early")
    at += 1
    data.bytes(at - 1) & 0xff
  }
}
