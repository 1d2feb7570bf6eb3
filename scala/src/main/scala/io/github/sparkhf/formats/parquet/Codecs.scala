package io.github.sparkhf.formats.parquet

import java.io.ByteArrayInputStream
import java.io.IOException
import java.io.InputStream
import java.nio.ByteBuffer
import java.util.zip.GZIPInputStream

import scala.util.Try

import com.github.luben.zstd.Zstd
import net.jpountz.lz4.LZ4Factory
import org.apache.commons.io.IOUtils
import org.apache.parquet.format.CompressionCodec
import org.brotli.dec.BrotliInputStream
import org.xerial.snappy.Snappy

import io.github.sparkhf.prefetch.Slice

/** Decompresses pages from array to array, where Hadoop's codecs would copy them twice more. */
private object Codecs {
  private val AlwaysAllowedBytes = 64 << 20

  /** More than Zstandard reaches on a page of zeros. */
  private val MaxRatio = 40000

  /** @param allocate gives an array of at least that size */
  def decompress(codec: CompressionCodec, packed: Slice, size: Int, allocate: Int => Array[Byte]): Slice =
    if (codec == CompressionCodec.UNCOMPRESSED) detached(packed, allocate)
    else if (size == 0) Slice(Array.emptyByteArray, 0, 0)
    else {
      val Slice(source, offset, length) = packed
      def wrongSize = new IOException("a page does not have the size that its header gives")
      // Snappy's native code trusts the target to be large enough.
      if (size < 0 || codec == CompressionCodec.SNAPPY && Snappy.uncompressedLength(source, offset, length) != size)
        throw wrongSize
      if (size > AlwaysAllowedBytes && size / MaxRatio > length)
        throw new IOException(s"a page of $length bytes claims to unpack to ${size >> 20} MiB")
      val target = allocate(size)
      def in = new ByteArrayInputStream(source, offset, length)
      // Only at its end does a stream show that it is whole.
      def readToEnd(stream: InputStream): Int =
        try {
          val count = IOUtils.read(stream, target, 0, size)
          if (stream.read(new Array[Byte](1)) > 0) throw wrongSize
          count
        } finally stream.close()
      val written = codec.name match {
        case "SNAPPY" => Snappy.uncompress(source, offset, length, target, 0)
        case "ZSTD" => Zstd.decompressByteArray(target, 0, size, source, offset, length).toInt
        case "GZIP" => readToEnd(new GZIPInputStream(in, 64 * 1024))
        case "BROTLI" => readToEnd(new BrotliInputStream(in))
        case "LZ4_RAW" => lz4(packed, target, 0, size)
        // Writers have meant two things by this name.
        case "LZ4" => Try(hadoopLz4(packed, target, size)).filter(_ == size).getOrElse(lz4(packed, target, 0, size))
        case other => throw new IOException(s"Spark has no library for its $other compression")
      }
      if (written != size) throw wrongSize
      Slice(target, 0, size)
    }

  /** A small page would keep its whole block in memory, outside the prefetcher's budget, and so for every column. */
  private def detached(page: Slice, allocate: Int => Array[Byte]): Slice =
    if (page.length > page.bytes.length / 4) page
    else {
      val target = allocate(page.length)
      System.arraycopy(page.bytes, page.offset, target, 0, page.length)
      Slice(target, 0, page.length)
    }

  private def lz4(block: Slice, target: Array[Byte], at: Int, size: Int): Int =
    LZ4Factory.fastestInstance.safeDecompressor.decompress(
      block.bytes,
      block.offset,
      block.length,
      target,
      at,
      size - at
    )

  /** Blocks, each led by its size unpacked and then by the size of each packed piece. */
  private def hadoopLz4(packed: Slice, target: Array[Byte], size: Int): Int = {
    var (rest, written) = (packed, 0)
    def nextSize(): Int = {
      val head = rest.take(4); rest = rest.drop(4); ByteBuffer.wrap(head.bytes).getInt(head.offset)
    }
    while (rest.length > 0) {
      val blockEnd = written.toLong + nextSize()
      while (written < blockEnd) {
        val length = nextSize()
        written += lz4(rest.take(length), target, written, size)
        rest = rest.drop(length)
      }
    }
    written
  }
}
