package io.github.sparkhf.archive

import java.io.BufferedInputStream
import java.io.IOException
import java.io.InputStream
import java.nio.ByteBuffer
import java.nio.ByteOrder.LITTLE_ENDIAN
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale
import java.util.zip.CRC32
import java.util.zip.CheckedInputStream
import java.util.zip.Inflater
import java.util.zip.InflaterInputStream

import org.apache.commons.compress.compressors.deflate64.Deflate64CompressorInputStream
import org.apache.commons.io.IOUtils
import org.tukaani.xz.LZMAInputStream

import io.github.sparkhf.dataset.Glob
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
        val buffered = new BufferedInputStream(body, bufferBytes)
        val lzma = new LZMAInputStream(buffered, size, settings.get(4), settings.getInt(5))
        // An end marker may follow, though the size is known.
        lzma.enableRelaxedEndCondition()
        lzma
      case _ => throw new IOException(s"its member '$path' is packed by the unknown method $method")
    }
  }
}

/** Lists zip archives from their central directory, with one or two ranged reads. */
object Zip {
  private[archive] val Encrypted = -1

  private val MaxDirectoryBytes = 1 << 30
  private val TailBytes = 128 << 10
  private val InZip64 = 0xffffffffL

  def isZip(name: String): Boolean = name.toLowerCase(Locale.ROOT).endsWith(".zip")

  /** In the order of `datasets`: a folder's files, then its folders. Names led by `.` or `__` are left out. */
  def members(source: FileSource, file: DataFile, traffic: Traffic): Vector[ZipMember] = {
    val tailStart = math.max(0L, file.size - TailBytes)
    val tail = source.read(file, tailStart, (file.size - tailStart).toInt, traffic)
    val directory = locateDirectory(littleEndian(tail))
    if (directory.start < 0 || directory.length < 0 || directory.end > file.size) damaged()
    if (directory.length > MaxDirectoryBytes)
      throw new IOException(s"its list of members is past the limit of ${MaxDirectoryBytes >> 20} MiB")
    val listing =
      if (directory.start < tailStart) source.read(file, directory.start, directory.length.toInt, traffic)
      else tail.slice((directory.start - tailStart).toInt, (directory.end - tailStart).toInt)

    val stored = entries(littleEndian(listing)).sortBy(_.range.start)
    val all = stored.zip(stored.drop(1).map(_.range.start) :+ directory.start).map { case (member, end) =>
      // Members that share their bytes are how a small archive unpacks to terabytes.
      if (member.size < 0 || member.range.start + member.storedSize >= end) damaged()
      member.copy(range = ByteRange(member.range.start, end))
    }
    Compression.checkExpansion(file.size, all.map(_.size.toDouble).sum.toLong)
    all
      .filterNot(m => m.path.endsWith("/") || m.path.split('/').exists(s => s.startsWith(".") || s.startsWith("__")))
      .map(member => walkKey(member.path) -> member)
      .sortBy(_._1)(Glob.codePointOrder)
      .map(_._2)
  }

  private[archive] def littleEndian(bytes: Array[Byte]): ByteBuffer = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN)

  private def walkKey(path: String): String = {
    val segments = path.split('/')
    segments.init.map(folder => s"1$folder${Char.MinValue}").mkString + "0" + segments.last
  }

  private def locateDirectory(tail: ByteBuffer): ByteRange = {
    def last(signature: Int, from: Int): Option[Int] = (from to 0 by -1).find(tail.getInt(_) == signature)
    val end = last(0x06054b50, tail.limit() - 22).getOrElse(throw new IOException("it is not a whole zip archive"))
    val (length, start) =
      if (end < 20 || tail.getInt(end - 20) != 0x07064b50) (unsigned(tail, end + 12), unsigned(tail, end + 16))
      else last(0x06064b50, end - 76).map(at => (tail.getLong(at + 40), tail.getLong(at + 48))).getOrElse(damaged())
    ByteRange(start, start + length)
  }

  private def entries(listing: ByteBuffer): Vector[ZipMember] = {
    val result = Vector.newBuilder[ZipMember]
    var at = 0
    while (at < listing.limit()) {
      if (at + 46 > listing.limit() || listing.getInt(at) != 0x02014b50) damaged()
      val extrasStart = at + 46 + listing.getChar(at + 28)
      val extrasEnd = extrasStart + listing.getChar(at + 30)
      // Sizes and offsets too large for their place follow one another in the extra field numbered 1.
      var wide = Iterator
        .iterate(extrasStart)(extra => extra + 4 + listing.getChar(extra + 2))
        .takeWhile(_ + 4 <= extrasEnd)
        .find(listing.getChar(_) == 1)
        .map(_ - 4)
      def number(offset: Int): Long = if (unsigned(listing, at + offset) != InZip64) unsigned(listing, at + offset)
      else {
        wide = wide.map(_ + 8)
        wide.fold(InZip64)(listing.getLong)
      }
      val (size, storedSize, start) = (number(24), number(20), number(42))
      val path = new String(listing.array, at + 46, extrasStart - at - 46, UTF_8).replace('\\', '/').stripPrefix("./")
      val method = if ((listing.get(at + 8) & 1) != 0) Encrypted else listing.getChar(at + 10).toInt
      result += ZipMember(path, size, ByteRange(start, start), storedSize, method, listing.getInt(at + 16))
      at = extrasEnd + listing.getChar(at + 32)
    }
    result.result()
  }

  private def unsigned(buffer: ByteBuffer, at: Int): Long = Integer.toUnsignedLong(buffer.getInt(at))

  private def damaged(): Nothing = throw new IOException("its list of members is damaged")
}
