package io.github.sparkhf.write.parquet

import java.io.OutputStream
import java.util.Arrays

import org.apache.parquet.bytes.BytesInput
import org.apache.parquet.column.Encoding
import org.apache.parquet.column.values.ValuesWriter
import org.apache.parquet.io.api.Binary

/**
 * Strings and binaries, each after its length. Parquet's own writer allocates every page's memory anew, which costs
 * about as much as compressing it; this one keeps its array.
 */
private final class PlainBytesWriter extends ValuesWriter {
  private var bytes = new Array[Byte](256)
  private var size = 0

  private object end extends OutputStream {
    override def write(byte: Int): Unit = {
      bytes(size) = byte.toByte
      size += 1
    }

    override def write(source: Array[Byte], offset: Int, length: Int): Unit = {
      System.arraycopy(source, offset, bytes, size, length)
      size += length
    }
  }

  override def writeBytes(value: Binary): Unit = {
    val length = value.length
    val needed = Math.addExact(size + 4, length)
    if (needed > bytes.length) bytes = Arrays.copyOf(bytes, math.max(needed, bytes.length / 2 * 3))
    end.write(length)
    end.write(length >> 8)
    end.write(length >> 16)
    end.write(length >> 24)
    value.writeTo(end)
  }

  override def getBytes: BytesInput = BytesInput.from(bytes, 0, size)

  override def reset(): Unit = {
    size = 0
    if (bytes.length > ColumnBuffer.HugeBytes) bytes = new Array[Byte](256)
  }

  override def getEncoding: Encoding = Encoding.PLAIN

  override def getBufferedSize: Long = size.toLong

  override def getAllocatedSize: Long = bytes.length.toLong

  override def memUsageString(prefix: String): String = s"$prefix PLAIN $size bytes"
}
