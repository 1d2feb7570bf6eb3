package io.github.sparkhf.compat

import java.nio.ByteBuffer
import java.util.function.IntFunction

import org.apache.hadoop.fs.FSInputStream
import org.apache.hadoop.fs.FileRange

abstract class VectoredReads extends FSInputStream {
  protected def readRanges(ranges: Seq[VectoredRange], allocate: IntFunction[ByteBuffer]): Unit

  override def readVectored(ranges: java.util.List[_ <: FileRange], allocate: IntFunction[ByteBuffer]): Unit =
    readRanges(VectoredRange.all(ranges), allocate)
}
