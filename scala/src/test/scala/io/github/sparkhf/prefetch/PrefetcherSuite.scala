package io.github.sparkhf.prefetch

import scala.util.Random

import io.github.sparkhf.store.MemorySource

class PrefetcherSuite extends munit.FunSuite {
  private val random = new Random(2)
  private val content = new Array[Byte](24 << 20)
  random.nextBytes(content)

  private def anyRange(): ByteRange = {
    val start = random.nextInt(content.length).toLong
    ByteRange(start, math.min(start + random.nextInt(1 << random.nextInt(22)), content.length.toLong))
  }

  test("streams give exactly their ranges, in whatever order they are read") {
    for (_ <- 1 to 30) {
      val source = new MemorySource(content)
      val stages = Seq.fill(3)(Seq.fill(3)(Seq.fill(random.nextInt(3))(anyRange())))
      PartInput.using(source) { input =>
        val streams = input.plan(source.file, stages, content.takeRight(random.nextInt(8 << 20)))
        for ((ranges, stream) <- random.shuffle(stages.flatten.zip(streams.flatten))) {
          val expected = Array.concat(ranges.map(range => content.slice(range.start.toInt, range.end.toInt)): _*)
          val skipped = stream.skip(random.nextInt(expected.length + 1).toLong).toInt
          val rest = stream.take(expected.length - skipped)
          assert(java.util.Arrays.equals(rest.bytes.slice(rest.offset, rest.end), expected.drop(skipped)))
          assertEquals(stream.read(), -1)
        }
      }
    }
  }

  test("little is fetched for a reader that stops early") {
    val source = new MemorySource(content)
    assertEquals(PartInput.using(source)(_.stream(source.file).read()), content(0) & 0xff)
    assert(source.bytesRead.get <= (2 << 20))
  }

  test("joining ranges adds a sixteenth at most, beyond the smallest gaps") {
    for (_ <- 1 to 500) {
      val ranges = Seq.fill(1 + random.nextInt(40))(anyRange())
      val requests = ByteRange.requests(ranges, 1 << 20)
      assert(requests.forall(_.length <= (1 << 20)))
      assert(requests.map(_.length).sum <= ranges.map(range => range.length * 17 / 16 + ByteRange.FreeGapBytes).sum)
    }
  }
}
