package io.github.sparkhf.archive

import java.io.BufferedInputStream
import java.io.FilterInputStream
import java.io.InputStream

/**
 * Unpacks the members of a gzip or bzip2 file. Zeros may follow each, as tapes and block devices leave them. The
 * library would refuse those, and the JDK's gzip reader would pass over a member that is cut within its header.
 *
 * @param unpack
 *   reads one member, and no byte beyond it
 */
private final class PaddedMembers(stored: BufferedInputStream, unpack: InputStream => InputStream) extends InputStream {
  private val shared = new FilterInputStream(stored) { override def close(): Unit = () }
  private var member = unpack(shared)

  override def read(): Int = {
    val one = new Array[Byte](1)
    if (read(one, 0, 1) < 0) -1 else one(0) & 0xff
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int = {
    var count = member.read(target, offset, length)
    while (count < 0 && hasMoreAfterZeros()) {
      member.close()
      member = unpack(shared)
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
