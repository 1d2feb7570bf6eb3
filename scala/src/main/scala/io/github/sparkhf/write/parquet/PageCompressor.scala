package io.github.sparkhf.write.parquet

import java.io.ByteArrayOutputStream
import java.util.Arrays
import java.util.zip.Deflater
import java.util.zip.GZIPOutputStream

import com.github.luben.zstd.Zstd
import net.jpountz.lz4.LZ4Factory
import org.apache.parquet.bytes.BytesInput
import org.apache.parquet.hadoop.metadata.CompressionCodecName
import org.xerial.snappy.Snappy

import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.options.ParquetOptions

private final class Gathered(capacity: Int) extends ByteArrayOutputStream(capacity) {
  def array: Array[Byte] = buf
}

/** Compresses whole pages from array to array. Parquet's own codecs go through Hadoop's streams, with more copies. */
private final class PageCompressor(options: ParquetOptions) {
  val codec: CompressionCodecName = options.compression match {
    case "none" => CompressionCodecName.UNCOMPRESSED
    case "lz4" =>
      CompressionCodecName.values.find(_.name == "LZ4_RAW").getOrElse(throw ValueErrors.lz4NeedsNewerSpark)
    case name => CompressionCodecName.fromConf(name)
  }

  private val reused = new Gathered(256)
  private var packed = Array.emptyByteArray

  def compress(page: BytesInput): BytesInput = compress(gather(page))

  /** Copies the page into one array, valid until the next call. That of a huge page is neither doubled nor kept. */
  def gather(page: BytesInput): Gathered = {
    val plain = if (page.size > ColumnBuffer.HugeBytes) new Gathered(Math.toIntExact(page.size)) else reused
    plain.reset()
    page.writeAllTo(plain)
    plain
  }

  def compress(page: Gathered): BytesInput = compress(page.array, page.size)

  private def compress(bytes: Array[Byte], length: Int): BytesInput = options.compression match {
    case "snappy" => packInto(Snappy.maxCompressedLength(length))(Snappy.compress(bytes, 0, length, _, 0))
    case "zstd" =>
      val level = options.compressionLevel.getOrElse(1)
      packInto(Zstd.compressBound(length.toLong).toInt) { target =>
        Zstd.compressByteArray(target, 0, target.length, bytes, 0, length, level).toInt
      }
    case "lz4" =>
      val compressor = LZ4Factory.fastestInstance.fastCompressor
      packInto(compressor.maxCompressedLength(length))(compressor.compress(bytes, 0, length, _, 0))
    case "gzip" =>
      val target = new ByteArrayOutputStream(length / 2)
      val gzip = new GZIPOutputStream(target, 64 << 10) {
        `def`.setLevel(options.compressionLevel.getOrElse(Deflater.DEFAULT_COMPRESSION))
      }
      gzip.write(bytes, 0, length)
      gzip.close()
      BytesInput.from(target)
    case _ => BytesInput.from(if (length > ColumnBuffer.HugeBytes) bytes else Arrays.copyOf(bytes, length))
  }

  private def packInto(capacity: Int)(pack: Array[Byte] => Int): BytesInput =
    if (capacity > ColumnBuffer.HugeBytes) {
      val own = new Array[Byte](capacity)
      val size = pack(own)
      if (size > capacity / 2) BytesInput.from(own, 0, size) else BytesInput.from(Arrays.copyOf(own, size))
    } else {
      if (packed.length < capacity) packed = new Array[Byte](capacity)
      BytesInput.from(Arrays.copyOf(packed, pack(packed)))
    }
}
