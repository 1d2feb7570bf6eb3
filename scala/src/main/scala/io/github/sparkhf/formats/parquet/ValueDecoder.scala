package io.github.sparkhf.formats.parquet

import java.io.EOFException
import java.io.IOException

import org.apache.parquet.format.Encoding
import org.apache.parquet.format.Type

import io.github.sparkhf.prefetch.Slice
import io.github.sparkhf.types.Values

/** The values of one page, as stored. */
private trait ValueDecoder {

  /** Fills `values` from `from` up to `until`; there is room. */
  protected def fill(values: Values, from: Int, until: Int): Unit

  final def append(values: Values, count: Int, asBytes: Boolean): Unit = if (count > 0) {
    values.reserve(Math.addExact(values.size, count), asBytes)
    fill(values, values.size, values.size + count)
    values.size += count
  }
}

/** Plain and dictionary pages, which are nearly all, are read in bulk and in place. */
private object ValueDecoder {

  /**
   * @param count
   *   the page's values, nulls included
   * @param onCopy
   *   told the size of each value that cannot stay in the page
   */
  def apply(
      kind: LeafType,
      encoding: Encoding,
      data: Slice,
      count: Int,
      dictionary: Option[Values],
      onCopy: Int => Unit
  ): ValueDecoder =
    (encoding, kind.stored) match {
      case (Encoding.PLAIN, _) => plain(kind, data)
      case (Encoding.PLAIN_DICTIONARY | Encoding.RLE_DICTIONARY, _) =>
        new Indexed(data, dictionary.getOrElse(throw new IOException("a dictionary page is missing")), kind.isBytes)
      case (Encoding.BYTE_STREAM_SPLIT, _) if kind.width > 0 => plain(kind, interleave(data, kind.width))
      case (Encoding.RLE, Type.BOOLEAN) =>
        val booleans = new Values
        booleans.numbers = Array(0L, 1L)
        booleans.size = 2
        new Indexed(new HybridDecoder(data.drop(4), 1), booleans, asBytes = false)
      case (Encoding.DELTA_BINARY_PACKED, Type.INT32 | Type.INT64) =>
        new DeltaDecoders.Integers(data, count, kind.width)
      case (Encoding.DELTA_LENGTH_BYTE_ARRAY, Type.BYTE_ARRAY) =>
        new DeltaDecoders.ByteStrings(data, count)
      case (Encoding.DELTA_BYTE_ARRAY, _) if kind.isBytes =>
        new DeltaDecoders.SharedPrefixes(data, count, onCopy)
      case _ => throw new IOException(s"${kind.stored} values in the encoding $encoding are not supported")
    }

  def plain(kind: LeafType, data: Slice): ValueDecoder =
    if (kind.stored == Type.BOOLEAN) new PlainBooleans(data)
    else if (kind.stored == Type.BYTE_ARRAY) new PlainByteStrings(data)
    else new PlainFixed(data, kind.width, kind.isBytes)

  private def interleave(streams: Slice, width: Int): Slice = {
    val (count, joined) = (streams.length / width, new Array[Byte](streams.length))
    for (stream <- 0 until width) {
      var index = 0
      while (index < count) {
        joined(index * width + stream) = streams.bytes(streams.offset + stream * count + index); index += 1
      }
    }
    Slice(joined, 0, joined.length)
  }

  private final class PlainBooleans(data: Slice) extends ValueDecoder {
    private val bytes = data.littleEndian
    private var bit = 0

    override protected def fill(values: Values, from: Int, until: Int): Unit = {
      var index = from
      while (index < until) { values.numbers(index) = bytes.get(bit >>> 3) >> (bit & 7) & 1L; bit += 1; index += 1 }
    }
  }

  private final class PlainFixed(data: Slice, width: Int, asBytes: Boolean) extends ValueDecoder {
    private val bytes = data.littleEndian
    private var position = 0

    override protected def fill(values: Values, from: Int, until: Int): Unit = {
      if ((until - from).toLong * width > data.length - position) throw new EOFException("a page ends early")
      val numbers = values.numbers
      var index = from
      var at = position
      if (asBytes) while (index < until) {
        values.setBytes(index, data.bytes, data.offset + at, width); at += width; index += 1
      }
      else if (width == 4) while (index < until) { numbers(index) = bytes.getInt(at).toLong; at += 4; index += 1 }
      else while (index < until) { numbers(index) = bytes.getLong(at); at += 8; index += 1 }
      position = at
    }
  }

  private final class PlainByteStrings(data: Slice) extends ValueDecoder {
    private val bytes = data.littleEndian
    private var at = 0

    override protected def fill(values: Values, from: Int, until: Int): Unit = {
      var index = from
      while (index < until) {
        val length = if (at <= data.length - 4) bytes.getInt(at) else -1
        // Spark reads strings without checking bounds, so a false length must not get through.
        if (length < 0 || length > data.length - at - 4) throw new EOFException("a page ends early")
        values.setBytes(index, data.bytes, data.offset + at + 4, length)
        at += 4 + length
        index += 1
      }
    }
  }

  private final class Indexed(open: => HybridDecoder, dictionary: Values, asBytes: Boolean) extends ValueDecoder {
    // A page of nulls may be empty.
    private lazy val decoder = open
    private val indices = new Array[Int](1024)

    def this(data: Slice, dictionary: Values, asBytes: Boolean) =
      this(new HybridDecoder(data.drop(1), data.bytes(data.offset).toInt), dictionary, asBytes)

    override protected def fill(values: Values, from: Int, until: Int): Unit = {
      var index = from
      while (index < until) {
        val count = math.min(indices.length, until - index)
        decoder.read(indices, count)
        var step = 0
        while (step < count) {
          val entry = indices(step)
          if (entry < 0 || entry >= dictionary.size) throw new IOException("a value points outside its dictionary")
          if (asBytes)
            values.setBytes(index, dictionary.buffers(entry), dictionary.offsets(entry), dictionary.lengths(entry))
          else values.numbers(index) = dictionary.numbers(entry)
          step += 1
          index += 1
        }
      }
    }
  }
}
