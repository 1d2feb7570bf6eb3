package io.github.sparkhf.hub.xet

import java.io.BufferedOutputStream
import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.io.IOException
import java.io.OutputStream

import scala.util.control.NonFatal

import net.jpountz.lz4.LZ4FrameInputStream
import net.jpountz.lz4.LZ4FrameOutputStream
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream
import org.apache.commons.io.IOUtils

/** Chunks as they travel and are stored: each behind a header that gives its encoding and sizes. */
private[xet] final class Xorb private (val parts: Vector[Array[Byte]]) {
  val length: Int = parts.map(_.length).sum

  def writeTo(socket: OutputStream): Unit = {
    val out = new BufferedOutputStream(socket, math.min(length, 2 * Chunker.MaxChunkSize))
    parts.foreach(out.write)
    out.flush()
  }
}

private[xet] object Xorb {
  private final val HeaderSize = 8
  private final val Raw = 0
  private final val Lz4 = 1
  private final val GroupedLz4 = 2

  /** After a chunk that hardly shrinks, as in compressed Parquet, this many go raw before the next is tried. */
  private val ChunksBetweenProbes = 31
  private val WorthwhileRatio = 0.8
  private val SmallestCompressed = 1024

  def pack(chunks: Seq[Array[Byte]]): Xorb = {
    var untried = 0
    new Xorb(chunks.toVector.flatMap { chunk =>
      val tried = if (untried == 0 && chunk.length >= SmallestCompressed) Some(compress(chunk)) else None
      val smaller = tried.filter(_.length < WorthwhileRatio * chunk.length)
      untried = if (tried.nonEmpty && smaller.isEmpty) ChunksBetweenProbes else math.max(0, untried - 1)
      val payload = smaller.getOrElse(chunk)
      val encoding = if (smaller.isEmpty) Raw else Lz4
      Vector(
        LittleEndian.allocate(HeaderSize).putInt(payload.length << 8).putInt(chunk.length << 8 | encoding).array,
        payload
      )
    })
  }

  /** A chunk inside downloaded bytes, not yet decoded. */
  final class Packed private[Xorb] (bytes: Array[Byte], start: Int, packedSize: Int, encoding: Int, val size: Int) {
    def copyTo(from: Int, target: Array[Byte], at: Int, count: Int): Unit = encoding match {
      case Raw => System.arraycopy(bytes, start + from, target, at, count)
      case Lz4 => System.arraycopy(decompressed, from, target, at, count)
      case _ => System.arraycopy(ungroup(decompressed), from, target, at, count)
    }

    private def decompressed: Array[Byte] =
      try {
        val frame = new ByteArrayInputStream(bytes, start, packedSize)
        // lz4-java is the faster, but refuses frames whose blocks may refer to each other, as browsers upload them.
        val independentBlocks = (bytes(start + 4) & 0x20) != 0
        val in = if (independentBlocks) new LZ4FrameInputStream(frame) else new FramedLZ4CompressorInputStream(frame)
        val chunk = new Array[Byte](size)
        IOUtils.readFully(in, chunk)
        // Reading on checks the frame's checksum, if it has one.
        if (in.read() >= 0) throw damaged
        chunk
      } catch { case NonFatal(_) => throw damaged }
  }

  /** The chunks in a range of a xorb that should hold `count` of them. */
  def unpack(bytes: Array[Byte], count: Int): Vector[Packed] = {
    val buffer = LittleEndian.wrap(bytes)
    var at = 0
    Vector.fill(count) {
      if (bytes.length - at < HeaderSize) throw damaged
      val (version, packedSize) = (bytes(at), buffer.getInt(at) >>> 8)
      val (encoding, size) = (bytes(at + 4) & 0xff, buffer.getInt(at + 4) >>> 8)
      val start = at + HeaderSize
      at = start + packedSize
      val sizesFit = at <= bytes.length && size <= Chunker.MaxChunkSize && (encoding != Raw || packedSize == size)
      if (version != 0 || encoding > GroupedLz4 || !sizesFit) throw damaged
      new Packed(bytes, start, packedSize, encoding, size)
    }
  }

  private def damaged = new IOException("the storage server sent a damaged chunk")

  private def compress(chunk: Array[Byte]): Array[Byte] = {
    val frame = new ByteArrayOutputStream(chunk.length + 64)
    val out = new LZ4FrameOutputStream(frame, LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB)
    out.write(chunk)
    out.close()
    frame.toByteArray
  }

  /** Grouping put every first byte of four together, then every second, and so on. */
  private def ungroup(grouped: Array[Byte]): Array[Byte] = {
    val chunk = new Array[Byte](grouped.length)
    var from = 0
    for (group <- 0 until 4; to <- group until chunk.length by 4) {
      chunk(to) = grouped(from)
      from += 1
    }
    chunk
  }
}
