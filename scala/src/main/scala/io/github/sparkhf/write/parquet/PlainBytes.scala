package io.github.sparkhf.write.parquet

import java.util.Arrays

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Binaries

/**
 * Strings and binaries, each after its length. Parquet's own writer allocates every page's memory anew, which costs
 * about as much as compressing it; this keeps its array.
 */
private final class PlainBytes {
  import PlainBytes._

  private var bytes = new Array[Byte](InitialBytes)
  private var filled = 0

  def array: Array[Byte] = bytes

  def size: Int = filled

  def add(value: UTF8String): Unit = {
    val length = value.numBytes
    val needed = Math.addExact(filled + LengthBytes, length)
    if (needed > bytes.length) bytes = Arrays.copyOf(bytes, math.max(needed, bytes.length / 2 * 3))
    bytes(filled) = length.toByte
    bytes(filled + 1) = (length >> 8).toByte
    bytes(filled + 2) = (length >> 16).toByte
    bytes(filled + 3) = (length >> 24).toByte
    Binaries.copy(value, bytes, filled + LengthBytes)
    filled = needed
  }

  def clear(): Unit = {
    filled = 0
    if (bytes.length > ColumnBuffer.HugeBytes) bytes = new Array[Byte](InitialBytes)
  }
}

private object PlainBytes {
  final val LengthBytes = 4

  private final val InitialBytes = 128
}
