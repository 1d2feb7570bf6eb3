package io.github.sparkhf.compat

import java.io.InputStream

import com.github.luben.zstd.ZstdInputStreamNoFinalizer

object ZstdStreams {

  // The zstd of Spark 3.3 lacks it, and so refuses windows over 128 MiB.
  private val setWindowLimit = classOf[ZstdInputStreamNoFinalizer].getMethods.find(_.getName == "setLongMax")

  def open(compressed: InputStream, maxWindowLog: Int): InputStream = {
    val stream = new ZstdInputStreamNoFinalizer(compressed)
    setWindowLimit.foreach(_.invoke(stream, Int.box(maxWindowLog)))
    stream
  }
}
