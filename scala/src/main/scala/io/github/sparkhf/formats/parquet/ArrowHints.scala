package io.github.sparkhf.formats.parquet

import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.Base64

import scala.util.Try

import org.apache.arrow.flatbuf

import io.github.sparkhf.common.Times

/** What only the Arrow schema that pyarrow adds to a footer can tell. */
private object ArrowHints {
  private val MaxFields = 1000000

  /** The columns that are durations, which Parquet stores as bare integers, each with its units in a second. */
  def durations(properties: Map[String, String]): Map[Int, Long] =
    properties
      .get("ARROW:schema")
      .flatMap(text => Try(durations(Base64.getDecoder.decode(text))).toOption)
      .getOrElse(Map.empty)

  private def durations(bytes: Array[Byte]): Map[Int, Long] = {
    val buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
    val prefix = if (buffer.getInt(0) == -1) 8 else 4
    val message = flatbuf.Message.getRootAsMessage(ByteBuffer.wrap(bytes, prefix, bytes.length - prefix))
    val schema = new flatbuf.Schema
    message.header(schema)

    val found = Map.newBuilder[Int, Long]
    var (columns, visited) = (0, 0)
    def visit(field: flatbuf.Field, depth: Int): Unit = {
      visited += 1
      require(visited < MaxFields && depth < 128)
      if (field.typeType == flatbuf.Type.Duration) {
        val duration = new flatbuf.Duration
        field.`type`(duration)
        found += columns -> Times.Units(duration.unit.toInt)._2
      }
      if (field.childrenLength == 0) columns += 1
      for (index <- 0 until field.childrenLength) visit(field.children(index), depth + 1)
    }
    for (index <- 0 until schema.fieldsLength) visit(schema.fields(index), 0)
    found.result()
  }
}
