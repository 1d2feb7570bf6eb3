package io.github.sparkhf.compat

import java.io.InputStream
import java.io.PushbackInputStream

import com.github.luben.zstd.ZstdInputStreamNoFinalizer

object ZstdStreams {

  // The zstd of Spark 3.3 lacks it, and so refuses windows over 128 MiB.
  private val setWindowLimit = classOf[ZstdInputStreamNoFinalizer].getMethods.find(_.getName == "setLongMax")

  def open(compressed: InputStream, maxWindowLog: Int): InputStream = {
    val stream = new ZstdInputStreamNoFinalizer(new LastByteAlone(compressed))
    setWindowLimit.foreach(_.invoke(stream, Int.box(maxWindowLog)))
    stream
  }

  /**
   * The library notices a cut frame only if it has read from the stream since the last whole one. A separate read for
   * the last byte makes sure of that.
   */
  private final class LastByteAlone(compressed: InputStream) extends PushbackInputStream(compressed) {
    override def read(target: Array[Byte], offset: Int, length: Int): Int = {
      val count = super.read(target, offset, length)
      if (count <= 1) count
      else {
        unread(target(offset + count - 1) & 0xff)
        count - 1
      }
    }
  }
}
