package io.github.sparkhf.compat

import java.nio.ByteBuffer
import java.util.Objects
import java.util.concurrent.CompletableFuture

import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod

import io.github.sparkhf.common.Collections

/** Hadoop's `FileRange`, which the Hadoop of Spark 3 lacks. */
final class VectoredRange private (range: AnyRef) {
  val offset: Long = invokeMethod(range, "getOffset").asInstanceOf[Long]
  val length: Int = invokeMethod(range, "getLength").asInstanceOf[Int]

  def complete(data: ByteBuffer): Unit = invokeMethod(range, "setData", CompletableFuture.completedFuture(data))
}

private[compat] object VectoredRange {
  def all(ranges: java.util.List[_]): Seq[VectoredRange] =
    Collections
      .fromJava(ranges.iterator)
      .map(range => new VectoredRange(Objects.requireNonNull(range.asInstanceOf[AnyRef])))
}
