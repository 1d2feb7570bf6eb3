package io.github.sparkhf.archive

import java.io.IOException
import java.nio.ByteBuffer
import java.nio.channels.NonWritableChannelException
import java.nio.channels.SeekableByteChannel
import java.nio.charset.Charset
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays
import java.util.zip.CRC32

import scala.annotation.nowarn

import org.apache.commons.compress.archivers.zip.UnicodePathExtraField
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry
import org.apache.commons.compress.archivers.zip.ZipFile

import io.github.sparkhf.errors.PastLimit
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** Reads the central directory of a zip archive, with one or two ranged reads. */
private object ZipDirectory {
  private val TailBytes = 128 << 10

  /** The library takes about ten times a directory's size to list it. */
  private val MaxBytes = math.min(1L << 30, Runtime.getRuntime.maxMemory / 16)

  // It is public only from version 1.22, and Spark 3.3 ships 1.21.
  private val headerOffset = classOf[ZipArchiveEntry].getDeclaredMethod("getLocalHeaderOffset")
  headerOffset.setAccessible(true)

  /** All entries, in the order of their bytes. */
  def read(source: FileSource, file: DataFile, traffic: Traffic): Vector[ZipMember] = {
    val channel = new EndOfFile(source, file, traffic)
    val entries = entriesOf(channel).map(entry => entry -> headerOffset.invoke(entry).asInstanceOf[Long]).sortBy(_._2)
    val charset =
      if (entries.forall { case (entry, _) => isUtf8(entry.getRawName) }) UTF_8 else Charset.forName("IBM437")
    val ends = entries.drop(1).map(_._2) :+ channel.lowestRead
    entries.zip(ends).map { case ((entry, start), end) =>
      // Members that share their bytes are how a small archive unpacks to terabytes.
      if (start < 0 || entry.getCompressedSize >= end - start) throw damaged
      val path = nameOf(entry, charset).replace('\\', '/').stripPrefix("./")
      val method = if (entry.getGeneralPurposeBit.usesEncryption) ZipMember.Encrypted else entry.getMethod
      ZipMember(path, entry.getSize, ByteRange(start, end), entry.getCompressedSize, method, entry.getCrc.toInt)
    }
  }

  // Its builder is newer than Spark 3. The last argument keeps it from reading the header of every member.
  @nowarn("cat=deprecation")
  private def entriesOf(channel: SeekableByteChannel): Vector[ZipArchiveEntry] = {
    val zip =
      try new ZipFile(channel, "the archive", UTF_8.name, false, true)
      catch {
        case failure: IOException =>
          throw new IOException("it is not a whole zip archive, or its list of members is damaged", failure)
      }
    val entries = zip.getEntries
    try Iterator.continually(entries).takeWhile(_.hasMoreElements).map(_.nextElement()).toVector
    finally zip.close()
  }

  /**
   * A name is UTF-8 if its entry says so or has a Unicode copy of it. Otherwise the format says code page 437, but
   * macOS and Linux write UTF-8 without saying so.
   */
  private def nameOf(entry: ZipArchiveEntry, unmarked: Charset): String = {
    val stored = entry.getRawName
    entry.getExtraField(UnicodePathExtraField.UPATH_ID) match {
      case _ if entry.getGeneralPurposeBit.usesUTF8ForNames => new String(stored, UTF_8)
      case copy: UnicodePathExtraField if copy.getNameCRC32 == checksum(stored) =>
        new String(copy.getUnicodeName, UTF_8)
      case _ => new String(stored, unmarked)
    }
  }

  private def isUtf8(name: Array[Byte]): Boolean = Arrays.equals(new String(name, UTF_8).getBytes(UTF_8), name)

  private def checksum(bytes: Array[Byte]): Long = {
    val crc = new CRC32
    crc.update(bytes)
    crc.getValue
  }

  private def damaged = new IOException("its list of members is damaged")

  /** Holds the tail of a file. A read before that is of the directory's start, and fetches all up to the tail. */
  private final class EndOfFile(source: FileSource, file: DataFile, traffic: Traffic) extends SeekableByteChannel {
    private var start = math.max(0L, file.size - TailBytes)
    private var held = source.read(file, start, (file.size - start).toInt, traffic)
    private var at = 0L

    /** Once the archive is listed, this is where its directory starts. */
    var lowestRead: Long = file.size

    override def read(target: ByteBuffer): Int =
      if (at >= file.size) -1
      else {
        if (at < start) fetch()
        val count = math.min(target.remaining.toLong, file.size - at).toInt
        target.put(held, (at - start).toInt, count)
        lowestRead = math.min(lowestRead, at)
        at += count
        count
      }

    private def fetch(): Unit = {
      // The library looks at the first bytes only when it finds no entry.
      if (at <= 0) throw damaged
      if (file.size - at > MaxBytes)
        throw new PastLimit(s"its list of members is past the limit of ${MaxBytes >> 20} MiB")
      held = Array.concat(source.read(file, at, (start - at).toInt, traffic), held)
      start = at
    }

    override def position(): Long = at
    override def position(offset: Long): SeekableByteChannel = { at = offset; this }
    override def size(): Long = file.size
    override def isOpen: Boolean = true
    override def close(): Unit = ()
    override def write(bytes: ByteBuffer): Int = throw new NonWritableChannelException
    override def truncate(size: Long): SeekableByteChannel = throw new NonWritableChannelException
  }
}
