package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

object Binaries {

  /** The bytes of a binary value. Spark's packed rows lay it out as they do a string, which they give without a copy. */
  def view(from: SpecializedGetters, ordinal: Int): UTF8String = from match {
    case _: UnsafeRow | _: UnsafeArrayData => from.getUTF8String(ordinal)
    case _ => UTF8String.fromBytes(from.getBinary(ordinal))
  }

  /** Reads the string where it lies, on or off the heap. The caller keeps within its length. */
  def byteAt(text: UTF8String, index: Int): Byte = Platform.getByte(text.getBaseObject, text.getBaseOffset + index)

  /** The caller keeps within the target's length. */
  def copy(text: UTF8String, target: Array[Byte], index: Int): Unit =
    text.writeToMemory(target, Platform.BYTE_ARRAY_OFFSET.toLong + index)

  /** As `byteAt`, for eight bytes. */
  def longAt(text: UTF8String, index: Int): Long = Platform.getLong(text.getBaseObject, text.getBaseOffset + index)
}
