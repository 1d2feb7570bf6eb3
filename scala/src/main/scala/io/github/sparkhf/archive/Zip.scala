package io.github.sparkhf.archive

import java.io.BufferedInputStream
import java.io.IOException
import java.io.InputStream
import java.nio.ByteBuffer
import java.nio.ByteOrder.LITTLE_ENDIAN
import java.util.Locale
import java.util.zip.CRC32
import java.util.zip.CheckedInputStream
import java.util.zip.Inflater
import java.util.zip.InflaterInputStream

import org.apache.commons.compress.compressors.deflate64.Deflate64CompressorInputStream
import org.apache.commons.io.IOUtils
import org.tukaani.xz.LZMAInputStream

import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.errors.PastLimit
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/**
 * A file in a zip archive.
 *
 * @param size
 *   unpacked
 * @param range
 *   of the archive, from this member's header up to the next one's, so that neighbours adjoin
 */
final case class ZipMember(path: String, size: Long, range: ByteRange, storedSize: Long, method: Int, crc: Int) {

  /** The content, checked against its size and checksum. `stored` gives the bytes of `range`, and is closed with it. */
  def open(stored: InputStream): InputStream = {
    if (method == Zip.Encrypted) throw new IOException(s"its member '$path' is encrypted")
    val header = Zip.littleEndian(IOUtils.readFully(stored, 30))
    if (header.getInt(0) != 0x04034b50) throw new IOException(s"its member '$path' has no header")
    IOUtils.skipFully(stored, (header.getChar(26) + header.getChar(28)).toLong)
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
      case 0 => body
      case 8 =>
        new InflaterInputStream(stored, new Inflater(true), bufferBytes) {
          override def close(): Unit = { inf.end(); super.close() }
        }
      case 9 => new Deflate64CompressorInputStream(new BufferedInputStream(body, bufferBytes))
      case 12 | 93 | 95 => Compression.open(body)
      case 14 =>
        val settings = Zip.littleEndian(IOUtils.readFully(body, 9))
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

/** Lists zip archives. */
object Zip {
  private[archive] val Encrypted = -1

  def isZip(name: String): Boolean = name.toLowerCase(Locale.ROOT).endsWith(".zip")

  /** Whether `datasets` leaves this member of an archive out, as it does `.DS_Store` and `__MACOSX/`. */
  def isHidden(path: String): Boolean =
    path.split('/').exists(segment => segment != "." && segment.startsWith(".") || segment.startsWith("__"))

  /** In the order of `datasets`: a folder's files, then its folders. Hidden members are left out. */
  def members(source: FileSource, file: DataFile, traffic: Traffic): Vector[ZipMember] = {
    val all = ZipDirectory.read(source, file, traffic)
    Compression.checkExpansion(file.size, all.map(_.size.toDouble).sum.toLong)
    all
      .filterNot(member => member.path.endsWith("/") || isHidden(member.path))
      .map(member => walkKey(member.path) -> member)
      .sortBy(_._1)(Glob.codePointOrder)
      .map(_._2)
  }

  private[archive] def littleEndian(bytes: Array[Byte]): ByteBuffer = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN)

  private def walkKey(path: String): String = {
    val segments = path.split('/')
    segments.init.map(folder => s"1$folder${Char.MinValue}").mkString + "0" + segments.last
  }
}
