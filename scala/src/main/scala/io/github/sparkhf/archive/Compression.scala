package io.github.sparkhf.archive

import java.io.BufferedInputStream
import java.io.EOFException
import java.io.IOException
import java.io.InputStream
import java.util.Locale

import org.apache.commons.codec.binary.Hex
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream
import org.apache.commons.io.IOUtils

import io.github.sparkhf.compat.ZstdStreams

/** Unpacks gzip, zstd, bzip2, xz and lz4 frames, of any number of members. The content tells which, not the name. */
object Compression {

  /** How many leading bytes tell. */
  val SignatureBytes: Int = 10

  private val MaxRatio = 1000
  private val AlwaysAllowedBytes = 256L << 20
  private val BufferBytes = 64 << 10

  /** `zstd --long=31`, as the Reddit dumps use. */
  private val MaxZstdWindowLog = 31

  /** An xz or LZMA file states the size of its dictionary, which goes on the heap. `xz -9` needs 65 MiB. */
  private[archive] val MaxDictionaryBytes: Int = math.min(Runtime.getRuntime.maxMemory / 4, 1L << 30).toInt
  private val Extensions = Set("gz", "gzip", "tgz", "zst", "zstd", "bz2", "xz", "lz4")

  private val Codecs: Seq[(String, BufferedInputStream => InputStream)] = Seq(
    "1f8b08.*" -> (new PaddedMembers(_, new GzipCompressorInputStream(_))),
    "(28b52ffd|5.2a4d18).*" -> (ZstdStreams.open(_, MaxZstdWindowLog)),
    "425a683.(314159265359|177245385090)" -> (new PaddedMembers(_, new BZip2CompressorInputStream(_))),
    "fd377a585a00.*" -> (new XZCompressorInputStream(_, true, MaxDictionaryBytes >> 10)),
    "04224d18.*" -> (new Lz4Frames(_))
  )
  private val Signatures = Codecs.map { case (hex, codec) => hex.r.pattern -> codec }

  def hasExtension(name: String): Boolean =
    Extensions(name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT))

  def isCompressed(head: Array[Byte]): Boolean = codecOf(head).nonEmpty

  /**
   * The content of a stream that may be compressed. Reads its first bytes at once. Closing it closes `stored`.
   *
   * @param name
   *   of the file, which tells one that is cut within its signature from a short text
   */
  def open(stored: InputStream, name: String = ""): InputStream = {
    val buffered = new BufferedInputStream(stored, SignatureBytes)
    val head = new Array[Byte](SignatureBytes)
    buffered.mark(SignatureBytes)
    val length = IOUtils.read(buffered, head)
    buffered.reset()
    if (length > 0 && length < SignatureBytes && hasExtension(name) && beginsSignature(head.take(length)))
      throw new EOFException("the data ends early")
    codecOf(head.take(length)) match {
      case None => buffered
      case Some(codec) =>
        val counted = new Metered(buffered, _ => ())
        new Metered(codec(new BufferedInputStream(counted, BufferBytes)), checkExpansion(counted.count, _))
    }
  }

  private[archive] def checkExpansion(stored: Long, unpacked: Long): Unit =
    if (unpacked > AlwaysAllowedBytes && unpacked / MaxRatio > stored)
      throw new IOException(
        s"it unpacks to over ${AlwaysAllowedBytes >> 20} MiB and over $MaxRatio times its size, which is past the limit"
      )

  /** The library reports an end where a file is cut after a block's length, and fails only when it is asked again. */
  private final class Lz4Frames(stored: InputStream) extends FramedLZ4CompressorInputStream(stored, true) {
    override def read(target: Array[Byte], offset: Int, length: Int): Int = {
      val count = super.read(target, offset, length)
      if (count >= 0) count else super.read(target, offset, length)
    }
  }

  private def beginsSignature(head: Array[Byte]): Boolean = Signatures.exists { case (signature, _) =>
    val matcher = signature.matcher(Hex.encodeHexString(head))
    matcher.matches || matcher.hitEnd
  }

  private def codecOf(head: Array[Byte]): Option[BufferedInputStream => InputStream] = {
    val hex = Hex.encodeHexString(head.take(SignatureBytes))
    Signatures.collectFirst { case (signature, codec) if signature.matcher(hex).matches => codec }
  }
}
