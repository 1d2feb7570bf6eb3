package io.github.sparkhf.archive

import java.io.BufferedInputStream
import java.io.FilterInputStream
import java.io.InputStream

import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream

/**
 * Unpacks the members of a gzip file. Zeros may follow each, as tapes and block devices leave them. The library would
 * refuse those, and the JDK's reader would pass over a member that is cut within its header.
 */
private final class GzipMembers(stored: BufferedInputStream) extends InputStream {
  private val shared = new FilterInputStream(stored) { override def close(): Unit = () }
  private var member = new GzipCompressorInputStream(shared)

  override def read(): Int = {
    val one = new Array[Byte](1)
    if (read(one, 0, 1) < 0) -1 else one(0) & 0xff
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int = {
    var count = member.read(target, offset, length)
    while (count < 0 && hasMoreAfterZeros()) {
      member.close()
      member = new GzipCompressorInputStream(shared)
      count = member.read(target, offset, length)
    }
    count
  }

  override def close(): Unit =
    try member.close()
    finally stored.close()

  private def hasMoreAfterZeros(): Boolean = {
    var byte = 0
    while (byte == 0) {
      stored.mark(1)
      byte = stored.read()
    }
    stored.reset()
    byte > 0
  }
}
