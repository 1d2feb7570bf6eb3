package io.github.sparkhf.archive

import java.io.BufferedInputStream
import java.io.IOException
import java.io.InputStream
import java.nio.ByteBuffer
import java.nio.ByteOrder.LITTLE_ENDIAN
import java.util.zip.CRC32
import java.util.zip.CheckedInputStream
import java.util.zip.Inflater
import java.util.zip.InflaterInputStream

import org.apache.commons.compress.compressors.deflate64.Deflate64CompressorInputStream
import org.apache.commons.io.IOUtils
import org.tukaani.xz.LZMAInputStream

import io.github.sparkhf.errors.PastLimit
import io.github.sparkhf.prefetch.ByteRange

/**
 * A file in a zip archive.
 *
 * @param size
 *   unpacked
 * @param range
 *   of the archive, from this member's header up to the next one's, so that neighbours adjoin
 */
final case class ZipMember(path: String, size: Long, range: ByteRange, storedSize: Long, method: Int, crc: Int) {
  import ZipMember._

  /** The content, checked against its size and checksum. `stored` gives the bytes of `range`, and is closed with it. */
  def open(stored: InputStream): InputStream = {
    if (method == Encrypted) throw new IOException(s"its member '$path' is encrypted")
    val header = littleEndian(IOUtils.readFully(stored, HeaderBytes))
    if (header.getInt(0) != HeaderSignature) throw new IOException(s"its member '$path' has no header")
    val (nameBytes, extraBytes) = (header.getChar(26).toLong, header.getChar(28).toLong)
    IOUtils.skipFully(stored, nameBytes + extraBytes)
    val checksum = new CRC32
    val content = new CheckedInputStream(unpack(stored), checksum)
    new Metered(
      content,
      count =>
        if (count > size || count == size && checksum.getValue.toInt != crc)
          throw new IOException(s"its member '$path' fails its checksum"),
      expected = size
    )
  }

  private def unpack(stored: InputStream): InputStream = {
    val bufferBytes = math.min(storedSize + 1, 64L << 10).toInt
    lazy val body = new Metered(stored, _ => (), limit = storedSize)
    method match {
      case Stored => body
      case Deflate =>
        new InflaterInputStream(stored, new Inflater(true), bufferBytes) {
          override def close(): Unit = { inf.end(); super.close() }
        }
      case Deflate64 => new Deflate64CompressorInputStream(new BufferedInputStream(body, bufferBytes))
      case Bzip2 | Zstd | Xz => Compression.open(body)
      case Lzma =>
        val settings = littleEndian(IOUtils.readFully(body, 9))
        val dictionaryBytes = settings.getInt(5)
        // The library makes the dictionary no larger than the content.
        if (math.min(dictionaryBytes.toLong, size) > Compression.MaxDictionaryBytes)
          throw new PastLimit(
            s"its member '$path' needs a dictionary past the limit of ${Compression.MaxDictionaryBytes >> 20} MiB"
          )
        val buffered = new BufferedInputStream(body, bufferBytes)
        val lzma = new LZMAInputStream(buffered, size, settings.get(4), dictionaryBytes)
        // An end marker may follow, though the size is known.
        lzma.enableRelaxedEndCondition()
        lzma
      case _ => throw new IOException(s"its member '$path' is packed by the unknown method $method")
    }
  }
}

object ZipMember {

  /** Stands in place of the method, since such a member cannot be read whatever its method is. */
  private[archive] val Encrypted = -1

  // The numbers that the format gives its methods.
  private val Stored = 0
  private val Deflate = 8
  private val Deflate64 = 9
  private val Bzip2 = 12
  private val Lzma = 14
  private val Zstd = 93
  private val Xz = 95

  private val HeaderSignature = 0x04034b50
  private val HeaderBytes = 30

  private def littleEndian(bytes: Array[Byte]): ByteBuffer = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN)
}
