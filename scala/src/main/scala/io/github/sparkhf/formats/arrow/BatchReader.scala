package io.github.sparkhf.formats.arrow

import java.io.ByteArrayInputStream
import java.io.EOFException
import java.io.IOException
import java.io.InputStream
import java.nio.ByteBuffer

import com.github.luben.zstd.Zstd
import com.google.flatbuffers.Table
import org.apache.arrow.flatbuf

import io.github.sparkhf.archive.Compression
import io.github.sparkhf.prefetch.MemoryLimits
import io.github.sparkhf.prefetch.Slice
import io.github.sparkhf.prefetch.Streams

/**
 * Reads the messages of one file in order. Arrow's own reader is no use here: the versions that Spark ships lack
 * compression or newer types, and load every column.
 */
private final class BatchReader(schema: ArrowSchema, wanted: ArrowField => Boolean) {
  import BatchReader._

  private var dictionaries = Map.empty[ArrowField, ArrowBatch]

  /** @param needsEndMark whether it is an error if `in` stops without the mark that ends a stream */
  def batches(in: InputStream, needsEndMark: Boolean): Iterator[ArrowBatch] =
    Iterator.continually(nextMessage(in, needsEndMark)).takeWhile(_.nonEmpty).flatMap { next =>
      val message = next.get
      message.headerType match {
        case flatbuf.MessageHeader.RecordBatch =>
          val views = header(message, new ViewBufferCounts).counts
          Iterator.single(read(header(message, new flatbuf.RecordBatch), views, in, message.bodyLength, None))
        case flatbuf.MessageHeader.DictionaryBatch =>
          readDictionary(message, Streams.bytes(in, message.bodyLength))
          Iterator.empty
        case _ => throw new IOException("it has a second schema, or a message that is no batch")
      }
    }

  private def readDictionary(message: flatbuf.Message, body: Array[Byte]): Unit = {
    val batch = header(message, new flatbuf.DictionaryBatch)
    val views = header(message, new ViewBufferCounts).ofDictionary
    val users = schema.fields.flatMap(_.withDescendants).filter(_.dictionary.exists(_.id == batch.id))
    for (field <- users if wanted(field)) {
      if (batch.isDelta)
        throw new IOException(s"its column '${field.name}' uses dictionary deltas, which are not supported")
      // A batch holds the dictionaries of its time, so the new one would keep the old one alive.
      dictionaries -= field
      dictionaries += field -> read(batch.data, views, new ByteArrayInputStream(body), body.length.toLong, Some(field))
    }
  }

  private def read(
      batch: flatbuf.RecordBatch,
      viewBuffers: Seq[Int],
      body: InputStream,
      bodyLength: Long,
      dictionaryOf: Option[ArrowField]
  ): ArrowBatch = {
    if (batch.length < 0 || batch.buffersLength > batch.getByteBuffer.limit() / BytesPerSpan)
      throw new IOException("a batch has an impossible header")
    val nodes = Iterator.range(0, batch.nodesLength).map(batch.nodes)
    val spans = Iterator.range(0, batch.buffersLength).map(batch.buffers)
    val views = viewBuffers.iterator
    val codec = Option(batch.compression).map(_.codec)
    val arrays = Map.newBuilder[ArrowField, ArrowArray]
    var position = 0L
    var unpacked = 0L

    def load(span: flatbuf.Buffer): ByteBuffer =
      if (span.length == 0) ByteBuffer.allocate(0)
      else {
        Streams.skip(body, span.offset - position)
        position = span.offset + span.length
        val stored = Streams.slice(body, span.length)
        codec match {
          case None => stored.littleEndian
          case Some(used) =>
            val size = Streams.length(math.max(stored.littleEndian.getLong, 0L))
            unpacked += size
            MemoryLimits.checkValue(size.toLong, position)
            MemoryLimits.checkTotal(unpacked, position)
            unpack(used, stored).littleEndian
        }
      }

    def visit(field: ArrowField): Unit = {
      val encoding = if (dictionaryOf.contains(field)) None else field.dictionary
      val storage = encoding.map(_.indices).getOrElse(field.storage)
      val node = nodes.next()
      val bufferCount = if (storage == Storage.Views) storage.buffers + views.next() else storage.buffers
      val own = Iterator.fill(bufferCount)(spans.next()).toVector
      val buffers = if (wanted(field)) own.map(load) else Vector.empty
      arrays += field -> new ArrowArray(node.length, node.nullCount, buffers, own.map(_.length).sum)
      if (encoding.isEmpty) field.children.foreach(visit)
    }

    dictionaryOf match {
      case Some(field) => visit(field)
      case None => schema.fields.foreach(visit)
    }
    Streams.skip(body, bodyLength - position)
    val result = new ArrowBatch(batch.length, arrays.result(), dictionaries, dictionaryOf, bodyLength)
    if (dictionaryOf.isEmpty && schema.fields.exists(result.arrays(_).length != batch.length))
      throw new IOException("its columns disagree on the number of rows")
    result
  }
}

private object BatchReader {
  private val MaxHeaderBytes = 256 << 20
  private val BytesPerSpan = 16

  def readSchema(in: InputStream): ArrowSchema =
    nextMessage(in, needsEndMark = false).filter(_.headerType == flatbuf.MessageHeader.Schema) match {
      case Some(message) => new ArrowSchema(header(message, new flatbuf.Schema))
      case None => throw new IOException("it does not begin with a schema")
    }

  private def nextMessage(in: InputStream, needsEndMark: Boolean): Option[flatbuf.Message] = {
    def startingWith(first: Int): Int = Slice(first.toByte +: Streams.bytes(in, 3), 0, 4).littleEndian.getInt
    val firstByte = in.read()
    if (firstByte < 0 && needsEndMark)
      throw new EOFException("it lacks the mark at the end of a stream, so it is cut short")
    val word = if (firstByte < 0) 0 else startingWith(firstByte)
    // Since 2019, a -1 comes before the length.
    val bytes = if (word == -1) startingWith(in.read()) else word
    if (bytes == 0) None
    else {
      if (bytes < 0 || bytes > MaxHeaderBytes) throw new IOException("it is neither an Arrow stream nor an Arrow file")
      Some(flatbuf.Message.getRootAsMessage(ByteBuffer.wrap(Streams.bytes(in, bytes.toLong))))
    }
  }

  private def header[T <: Table](message: flatbuf.Message, table: T): T = {
    message.header(table)
    table
  }

  private def unpack(codec: Byte, stored: Slice): Slice = {
    val (size, packed) = (stored.littleEndian.getLong, stored.drop(8))
    // A size of -1 marks a buffer that was left uncompressed.
    if (size == -1) packed
    else if (codec == flatbuf.CompressionType.ZSTD) {
      val target = new Array[Byte](Streams.length(size))
      val written = Zstd.decompressByteArray(target, 0, target.length, packed.bytes, packed.offset, packed.length)
      if (written != size) throw new EOFException("a buffer ends early")
      Slice(target, 0, target.length)
    } else Streams.slice(Compression.open(new ByteArrayInputStream(packed.bytes, packed.offset, packed.length)), size)
  }

  /** A batch's `variadicBufferCounts`, which the Arrow library of Spark 3 does not know. */
  private final class ViewBufferCounts extends Table {
    private val CountsSlot = 12
    private val DataSlot = 6

    def counts: Seq[Int] = {
      val at = __offset(CountsSlot)
      if (at == 0) Nil
      else Iterator.range(0, __vector_len(at)).map(index => bb.getLong(__vector(at) + 8 * index).toInt).toVector
    }

    def ofDictionary: Seq[Int] = {
      __reset(__indirect(__offset(DataSlot) + bb_pos), bb)
      counts
    }
  }
}
