package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.types.StructType

/** Rows as the bytes in which Spark spills them. */
object RowBytes {
  def packer(schema: StructType): InternalRow => Array[Byte] = {
    val project = UnsafeProjection.create(schema)
    row => project(row).copy().getBytes
  }

  def unpack(bytes: Array[Byte], fields: Int): InternalRow = {
    val row = new UnsafeRow(fields)
    row.pointTo(bytes, bytes.length)
    row
  }
}
