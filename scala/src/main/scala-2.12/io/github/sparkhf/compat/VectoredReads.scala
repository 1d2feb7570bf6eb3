package io.github.sparkhf.compat

import java.nio.ByteBuffer
import java.util.function.IntFunction

import org.apache.hadoop.fs.FSInputStream

abstract class VectoredReads extends FSInputStream {
  protected def readRanges(ranges: Seq[VectoredRange], allocate: IntFunction[ByteBuffer]): Unit

  /** At run time this overrides the method that Hadoop has from 3.3.5 on. */
  def readVectored(ranges: java.util.List[_], allocate: IntFunction[ByteBuffer]): Unit =
    readRanges(VectoredRange.all(ranges), allocate)
}
