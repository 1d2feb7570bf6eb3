package io.github.sparkhf.archive

import java.io.ByteArrayInputStream
import java.io.EOFException
import java.io.FilterInputStream
import java.io.IOException
import java.io.InputStream
import java.io.SequenceInputStream
import java.nio.charset.StandardCharsets.UTF_8

import org.apache.commons.compress.archivers.tar.TarUtils
import org.apache.commons.io.IOUtils

import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.Streams

/** @param range where its content lies in the archive, once that is unpacked */
final case class TarMember(path: String, range: ByteRange, isLink: Boolean = false)

/**
 * Walks the files of a tar archive, which may be compressed. The library's own reader would download the
 * members that it skips, and cannot say where one lies.
 */
final class Tar(stored: InputStream) extends AutoCloseable {
  import Tar._

  private val head = Streams.bytes(stored, Compression.SignatureBytes.toLong)

  val isCompressed: Boolean = Compression.isCompressed(head)

  private val in =
    if (isCompressed) Compression.open(new SequenceInputStream(new ByteArrayInputStream(head), stored)) else stored
  private var position = if (isCompressed) 0L else head.length.toLong
  private var nextHeader = 0L
  private var opened = Option.empty[Metered]

  /** The regular files and links. To look for the next one is to leave the content of the last. */
  def entries: Iterator[TarMember] = Iterator.continually(next()).takeWhile(_.nonEmpty).map(_.get)

  /** As `entries`, without the links. */
  def files: Iterator[TarMember] = entries.filterNot(_.isLink)

  private def next(): Option[TarMember] = {
    // Set by the entries that describe the one after them.
    var overrides = Map.empty[String, String]
    var member = Option.empty[TarMember]
    var header = readHeader()
    while (header.nonEmpty && member.isEmpty) {
      val block = header.get
      val size =
        if (overrides.contains("size")) overrides("size").toLong else TarUtils.parseOctalOrBinary(block, 124, 12)
      if (size < 0) throw new IOException("a member has a negative size")
      nextHeader = position + (size + BlockBytes - 1) / BlockBytes * BlockBytes
      val entry = TarMember(overrides.getOrElse("path", pathOf(block)), ByteRange(position, position + size))
      block(156).toChar match {
        case 'L' => overrides += "path" -> text(description(entry), 0, size.toInt)
        case 'x' => overrides ++= paxRecords(description(entry))
        case 'K' | 'g' => ()
        case kind if kind == 'S' || overrides.keys.exists(_.startsWith("GNU.sparse")) =>
          throw new IOException(s"its member '${entry.path}' is a sparse file, which is not supported")
        case kind if "07".contains(kind) || kind == 0 => member = Some(entry)
        case '1' | '2' => member = Some(entry.copy(isLink = true))
        case _ => overrides = Map.empty
      }
      if (member.isEmpty) header = readHeader()
    }
    member
  }

  /** The content of the member that was found last. */
  def read(member: TarMember): Array[Byte] = {
    position = member.range.end
    Streams.bytes(in, member.range.length)
  }

  /** As `read`, for a member of any size. The stream is valid until the next member, and needs no closing. */
  def open(member: TarMember): InputStream = {
    val shared = new FilterInputStream(in) { override def close(): Unit = () }
    val content = new Metered(shared, _ => (), limit = member.range.length, expected = member.range.length)
    opened = Some(content)
    content
  }

  override def close(): Unit = in.close()

  private def description(entry: TarMember): Array[Byte] =
    if (entry.range.length <= MaxDescriptionBytes) read(entry)
    else throw new IOException(s"a member's header is past the limit of ${MaxDescriptionBytes >> 20} MiB")

  private def readHeader(): Option[Array[Byte]] = {
    for (content <- opened) position += content.count
    opened = None
    val block = new Array[Byte](BlockBytes)
    val known = if (nextHeader == 0 && !isCompressed) head.length else 0
    System.arraycopy(head, 0, block, 0, known)
    Streams.skip(in, nextHeader + known - position)
    val length = known + IOUtils.read(in, block, known, BlockBytes - known)
    position = nextHeader + length
    // An archive ends with a block of zeros, so one that ends with a member was cut.
    if (length < BlockBytes && position > 0)
      throw new EOFException("the data ends early, so it was cut or its writer was never closed")
    if (block(0) == 0 && block.forall(_ == 0)) {
      // The checksum of a compressed archive is tested at its very end.
      if (isCompressed) IOUtils.skip(in, Long.MaxValue)
      None
    } else if (TarUtils.verifyCheckSum(block)) Some(block)
    else throw new IOException("it is not a tar archive, or a header is damaged")
  }
}

object Tar {
  private val BlockBytes = 512
  private val MaxDescriptionBytes = 1 << 20
  private val Name = """(?i).*\.(tgz|tar(\.(gz|gzip|bz2|xz|zst|zstd|lz4))?)""".r.pattern

  def isTar(name: String): Boolean = Name.matcher(name).matches

  private def text(bytes: Array[Byte], offset: Int, most: Int): String = {
    var length = 0
    while (length < most && bytes(offset + length) != 0) length += 1
    new String(bytes, offset, length, UTF_8)
  }

  private def pathOf(block: Array[Byte]): String = {
    val prefix = if (text(block, 257, 6) == "ustar") text(block, 345, 155) else ""
    (if (prefix.isEmpty) "" else prefix + "/") + text(block, 0, 100)
  }

  /** Each is `<length> <key>=<value>\n`, where the length counts the whole record. */
  private def paxRecords(bytes: Array[Byte]): Map[String, String] = {
    var records = Map.empty[String, String]
    var start = 0
    while (start < bytes.length && bytes(start) != 0) {
      val space = bytes.indexOf(' '.toByte, start)
      val end = start + new String(bytes, start, space - start, UTF_8).toInt
      val (key, value) = new String(bytes, space + 1, end - space - 2, UTF_8).span(_ != '=')
      records += key -> value.drop(1)
      start = end
    }
    records
  }
}
