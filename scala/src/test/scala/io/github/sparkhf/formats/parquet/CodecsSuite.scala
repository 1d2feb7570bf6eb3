package io.github.sparkhf.formats.parquet

import org.apache.parquet.format.CompressionCodec.UNCOMPRESSED

import io.github.sparkhf.prefetch.Slice

class CodecsSuite extends munit.FunSuite {
  private val block = Array.tabulate(1000)(_.toByte)

  private def page(length: Int): Slice = Codecs.decompress(UNCOMPRESSED, Slice(block, 7, length), length, new Array(_))

  test("a small uncompressed page lets go of its block, and a large one is not copied") {
    assertEquals(page(3).bytes.toSeq, Seq[Byte](7, 8, 9))
    assert(page(900).bytes eq block)
  }
}
