package io.github.sparkhf.formats.parquet

import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.Base64

import scala.util.Try

import org.apache.arrow.flatbuf

import io.github.sparkhf.formats.arrow.ArrowSchema
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Features

/** What only the Arrow schema that pyarrow adds to a footer can tell. */
object ArrowHints {
  private val MaxFields = 1000000

  /** The columns that are durations, which Parquet stores as bare integers, each with its unit. */
  def durations(properties: Map[String, String]): Map[Int, DType.TimeUnit] =
    withSchema(properties)(durations).getOrElse(Map.empty)

  /** The columns that were written from Arrow dictionaries, if the file tells. */
  def dictionaries(properties: Map[String, String]): Option[Set[Int]] = withSchema(properties) { schema =>
    val fields = leaves(schema)
    fields.indices.filter(fields(_).dictionary != null).toSet
  }

  /** The features of the table that was written, with its fixed lengths, large strings and time zones. */
  def features(properties: Map[String, String]): Option[Features] = withSchema(properties)(ArrowSchema.featuresOf(_))

  /** Nothing if the schema is damaged, since the file can be read without it. */
  def withSchema[A](properties: Map[String, String])(use: flatbuf.Schema => A): Option[A] =
    properties.get("ARROW:schema").flatMap(text => Try(use(parse(Base64.getDecoder.decode(text)))).toOption)

  private def parse(bytes: Array[Byte]): flatbuf.Schema = {
    val buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
    val prefix = if (buffer.getInt(0) == -1) 8 else 4
    val message = flatbuf.Message.getRootAsMessage(ByteBuffer.wrap(bytes, prefix, bytes.length - prefix))
    val schema = new flatbuf.Schema
    message.header(schema)
    schema
  }

  private def durations(schema: flatbuf.Schema): Map[Int, DType.TimeUnit] =
    leaves(schema).zipWithIndex.collect {
      case (field, column) if field.typeType == flatbuf.Type.Duration =>
        val duration = new flatbuf.Duration
        field.`type`(duration)
        column -> DType.TimeUnits(duration.unit.toInt)
    }.toMap

  /** The field of each of Parquet's columns. */
  private def leaves(schema: flatbuf.Schema): Vector[flatbuf.Field] = {
    val found = Vector.newBuilder[flatbuf.Field]
    var visited = 0
    def visit(field: flatbuf.Field, depth: Int): Unit = {
      visited += 1
      require(visited < MaxFields && depth < 128)
      if (field.childrenLength == 0) found += field
      for (index <- 0 until field.childrenLength) visit(field.children(index), depth + 1)
    }
    for (index <- 0 until schema.fieldsLength) visit(schema.fields(index), 0)
    found.result()
  }
}
