package io.github.sparkhf.exchange.arrow

import java.io.OutputStream

import com.google.flatbuffers.FlatBufferBuilder
import org.apache.arrow.flatbuf
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.Misfit
import io.github.sparkhf.types.ValuePlanner
import io.github.sparkhf.write.task.Encoded
import io.github.sparkhf.write.task.FileEncoder
import io.github.sparkhf.write.task.FileEncoding

/**
 * Arrow streams that `datasets` maps into memory without a cast.
 *
 * @param features
 *   one for each column of the schema, in the order in which they are written
 * @param header
 *   the stream's first message: the schema that `datasets` makes of the features
 */
final class ArrowEncoding(schema: StructType, features: Features, header: Array[Byte]) extends FileEncoding {
  // Finds on the driver the columns that cannot fit.
  ValuePlanner.declaredColumns(schema, features)

  override def open(out: OutputStream): FileEncoder = {
    val plans = ValuePlanner.declaredColumns(schema, features)
    val columns = plans.map(column => ArrayBuilders.of(column.plan))
    new ArrowEncoder(out, header, columns.toArray, plans.map(_.ordinal).toArray, features.names)
  }
}

/** Cuts batches by bytes, so that memory is bounded and no array nears the 2 GB that its offsets can span. */
private final class ArrowEncoder(
    out: OutputStream,
    header: Array[Byte],
    columns: Array[ArrayBuilder],
    ordinals: Array[Int],
    names: Seq[String]
) extends FileEncoder {
  import ArrowEncoder._

  private val arrays = columns.toVector.flatMap(_.flattened)
  private val buffers = arrays.flatMap(_.buffers).toArray
  private var rows = 0
  private var pending = 0L
  private var written = 0L

  arrays.foreach(_.clear())
  emit(header, header.length)

  override def write(row: InternalRow): Unit = {
    var index = 0
    try
      while (index < columns.length) {
        columns(index).add(row, ordinals(index))
        index += 1
      }
    catch { case misfit: Misfit => throw ValueErrors.valueDoesNotFit(names(index), misfit.reason) }
    rows += 1
    pending = 0
    index = 0
    while (index < buffers.length) {
      pending += buffers(index).size
      index += 1
    }
    if (pending >= BatchBytes || rows == BatchRows) endBatch()
  }

  override def size: Long = written + pending

  override def finish(): Encoded = {
    if (rows > 0) endBatch()
    emitMessage(Array.emptyByteArray)
    Encoded(written)
  }

  private def endBatch(): Unit = {
    val contents = arrays.flatMap(_.contents)
    emitMessage(describe(contents.map(_._2)))
    for ((bytes, length) <- contents) emit(bytes, length)
    arrays.foreach(_.clear())
    rows = 0
    pending = 0
  }

  /** A record batch's metadata. FlatBuffers are built from the end. */
  private def describe(lengths: Vector[Int]): Array[Byte] = {
    val starts = lengths.scanLeft(0L)(_ + padded(_))
    val builder = new FlatBufferBuilder
    flatbuf.RecordBatch.startNodesVector(builder, arrays.size)
    for (array <- arrays.reverse)
      flatbuf.FieldNode.createFieldNode(builder, array.length.toLong, array.nullCount.toLong)
    val nodes = builder.endVector()
    flatbuf.RecordBatch.startBuffersVector(builder, lengths.size)
    for ((start, length) <- starts.zip(lengths).reverse) flatbuf.Buffer.createBuffer(builder, start, length.toLong)
    val spans = builder.endVector()
    val views = arrays.count(_.isInstanceOf[ViewColumn])
    builder.startVector(8, views, 8)
    for (_ <- 0 until views) builder.addLong(1)
    val buffersOfViews = builder.endVector()
    builder.startTable(ViewBuffersSlot + 1)
    if (views > 0) builder.addOffset(ViewBuffersSlot, buffersOfViews, 0)
    flatbuf.RecordBatch.addLength(builder, rows.toLong)
    flatbuf.RecordBatch.addNodes(builder, nodes)
    flatbuf.RecordBatch.addBuffers(builder, spans)
    val batch = flatbuf.RecordBatch.endRecordBatch(builder)
    builder.finish(
      flatbuf.Message
        .createMessage(builder, flatbuf.MetadataVersion.V5, flatbuf.MessageHeader.RecordBatch, batch, starts.last, 0)
    )
    builder.sizedByteArray()
  }

  private def emitMessage(metadata: Array[Byte]): Unit = {
    emit(Buffer.allocate(8).putInt(Continuation).putInt(padded(metadata.length).toInt).array, 8)
    emit(metadata, metadata.length)
  }

  private def emit(bytes: Array[Byte], length: Int): Unit = {
    out.write(bytes, 0, length)
    out.write(Padding, 0, (padded(length) - length).toInt)
    written += padded(length)
  }
}

private object ArrowEncoder {
  private val BatchBytes = 2L << 20
  private val BatchRows = 1 << 16
  private val Continuation = -1

  /** A record batch's `variadicBufferCounts`, which the Arrow library of Spark 3 does not know. */
  private val ViewBuffersSlot = 4
  private val Padding = new Array[Byte](8)

  private def padded(length: Int): Long = (length + 7L) & ~7L
}
