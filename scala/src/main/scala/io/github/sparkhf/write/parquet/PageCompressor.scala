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

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.options.ParquetOptions

/** Compresses whole pages from array to array. Parquet's own codecs go through Hadoop's streams, with more copies. */
private final class PageCompressor(options: ParquetOptions) {
  val codec: CompressionCodecName = options.compression match {
    case "none" => CompressionCodecName.UNCOMPRESSED
    case "lz4" =>
      CompressionCodecName.values.find(_.name == "LZ4_RAW").getOrElse {
        throw new HuggingFaceException("Compression 'lz4' needs Spark 3.5 or later. Use snappy or zstd.")
      }
    case name => CompressionCodecName.fromConf(name)
  }

  private object plain extends ByteArrayOutputStream {
    def array: Array[Byte] = buf
  }
  private var packed = Array.emptyByteArray

  def compress(page: BytesInput): BytesInput = {
    plain.reset()
    page.writeAllTo(plain)
    BytesInput.from(compress(plain.array, plain.size))
  }

  private def compress(bytes: Array[Byte], length: Int): Array[Byte] = options.compression match {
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
      target.toByteArray
    case _ => Arrays.copyOf(bytes, length)
  }

  private def packInto(capacity: Int)(pack: Array[Byte] => Int): Array[Byte] = {
    if (packed.length < capacity) packed = new Array[Byte](capacity)
    Arrays.copyOf(packed, pack(packed))
  }
}
