package io.github.sparkhf.archive

import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.io.IOException
import java.io.OutputStream
import java.nio.charset.StandardCharsets.UTF_8
import java.util.zip.GZIPOutputStream

import scala.util.Random

import com.github.luben.zstd.ZstdOutputStream
import net.jpountz.lz4.LZ4FrameOutputStream
import org.apache.commons.compress.archivers.tar.TarArchiveEntry
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream
import org.apache.commons.compress.compressors.xz.XZCompressorOutputStream
import org.apache.commons.io.IOUtils

class CutFileSuite extends munit.FunSuite {
  private val codecs = Seq[(String, OutputStream => OutputStream)](
    "gz" -> (new GZIPOutputStream(_)),
    "zst" -> (new ZstdOutputStream(_)),
    "zstd" -> (new ZstdOutputStream(_).setChecksum(true)),
    "bz2" -> (new BZip2CompressorOutputStream(_, 1)),
    "xz" -> (new XZCompressorOutputStream(_, 0)),
    "lz4" -> (new LZ4FrameOutputStream(_, LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB))
  )

  private def packed(text: String, codec: OutputStream => OutputStream): Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    val out = codec(bytes)
    out.write(text.getBytes(UTF_8))
    out.close()
    bytes.toByteArray
  }

  private def unpacked(stored: Array[Byte], name: String): String = {
    val in = Compression.open(new ByteArrayInputStream(stored), name)
    try IOUtils.toString(in, UTF_8)
    finally in.close()
  }

  for ((extension, codec) <- codecs)
    test(s"a .$extension file is an error wherever a member is cut") {
      val random = new Random(1)
      val texts = Seq("a\n" * 40, random.alphanumeric.take(60).mkString, "", "last\n" * 9)
      val members = texts.map(packed(_, codec))
      val file = members.flatten.toArray
      val ends = members.scanLeft(0)(_ + _.length)
      for (length <- 1 to file.length) {
        def read() = unpacked(file.take(length), s"a.$extension")
        if (ends.contains(length)) assertEquals(read(), texts.take(ends.indexOf(length)).mkString)
        else intercept[IOException](fail(s"a cut at $length reads as '${read()}'"))
      }
    }

  test("zeros may follow a gzip member, but nothing else") {
    val member = packed("a\n", new GZIPOutputStream(_))
    val zeros = new Array[Byte](70000)
    assertEquals(unpacked(member ++ zeros ++ member ++ zeros.take(1), "a.gz"), "a\na\n")
    intercept[IOException](unpacked(member ++ zeros ++ "b\n".getBytes(UTF_8), "a.gz"))
  }

  test("a short text that begins like a signature is text under a plain name") {
    assertEquals(unpacked("BZh".getBytes(UTF_8), "a.txt"), "BZh")
  }

  test("a tar archive is an error wherever it is cut before its end mark") {
    val bytes = new ByteArrayOutputStream
    val out = new TarArchiveOutputStream(bytes)
    for (size <- Seq(512, 3)) {
      val entry = new TarArchiveEntry(s"$size.txt")
      entry.setSize(size.toLong)
      out.putArchiveEntry(entry)
      out.write(Array.fill(size)('x'.toByte))
      out.closeArchiveEntry()
    }
    out.close()

    def sizes(length: Int): List[Int] = {
      val tar = new Tar(new ByteArrayInputStream(bytes.toByteArray.take(length)))
      tar.files.map(member => IOUtils.toByteArray(tar.open(member)).length).toList
    }

    val marked = 5 * 512
    assertEquals(sizes(marked), List(512, 3))
    for (length <- 1 until marked) intercept[IOException](sizes(length))
  }
}
