package io.github.sparkhf.streaming

import java.nio.file.Files

import scala.util.Random

import org.apache.commons.io.FileUtils
import org.apache.hadoop.conf.Configuration

import io.github.sparkhf.errors.HuggingFaceException

class CheckpointSuite extends munit.FunSuite {
  private def offset(random: Random): StreamOffset = {
    def hex(digits: Int) = Seq.fill(digits)(Integer.toHexString(random.nextInt(16))).mkString
    val commit = Seq(None, Some(hex(40)), Some(hex(64)))(random.nextInt(3))
    StreamOffset(random.nextLong() >>> 1, hex(16), commit, random.nextInt(Int.MaxValue))
  }

  test("an offset survives its JSON, which stays short") {
    val random = new Random(1)
    for (original <- StreamOffset.Start +: Seq.fill(1000)(offset(random))) {
      val parsed = StreamOffset.parse(original.json)
      assertEquals(parsed.productIterator.toList, original.productIterator.toList)
      assert(original.json.length < 200)
    }
  }

  test("a mangled offset is refused, or is one that could have been written") {
    val random = new Random(2)
    val junk =
      Vector("", "\"", "-", "1e9", ".5", "9" * 30, "null", "[", "{", "}", ",", ":", "../", "\\", "é", "[" * 5000)
    val refusals = (1 to 20000).count { _ =>
      val text = (0 to random.nextInt(3)).foldLeft(offset(random).json) { (text, _) =>
        text.patch(random.nextInt(text.length + 1), junk(random.nextInt(junk.size)), random.nextInt(12))
      }
      try {
        val parsed = StreamOffset.parse(text)
        assert(
          parsed.listing >= 0 && parsed.files >= 0 && (parsed.digest + parsed.commit.mkString).matches("\\w+"),
          text
        )
        false
      } catch { case _: HuggingFaceException => true }
    }
    assert(refusals > 15000)
  }

  test("the offsets of other sources are refused") {
    for (text <- Seq("", "null", "7", "[]", """{"logOffset":0}"""))
      assert(intercept[HuggingFaceException](StreamOffset.parse(text)).getMessage.contains("another source"), text)
  }

  test("through additions, renames and partial reads, each content is read exactly once") {
    val random = new Random(3)
    for (_ <- 1 to 300) {
      var (files, read) = (Vector.empty[ListedFile], Vector.empty[String])
      var (listing, count) = (Listing.Empty, 0)
      for (round <- 1 to 8) {
        val contents = files.map(_.version) ++ Seq.fill(random.nextInt(4))(random.nextInt(5).toString)
        val ordered = if (random.nextBoolean()) contents else random.shuffle(contents)
        files = ordered.zipWithIndex.map { case (version, index) => ListedFile("train", "\"é" + index, version) }
        val known = listing.after(count)
        val changes = Comparison.of(known.present, files)
        assertEquals(changes.gone, Vector.empty[Unread])
        val kept = known.present.map(entry => entry.copy(file = changes.renamed.getOrElse(entry.file, entry.file)))
        listing = Listing.parse(Listing.of(kept ++ changes.fresh.map(Unread(_))).bytes)
        count = if (round == 8) listing.added.size else random.nextInt(listing.added.size + 1)
        read ++= listing.added.take(count).map(_.file.version)
      }
      assertEquals(read.sorted, files.map(_.version).sorted)
    }
  }

  test("old listings are purged and recent ones stay") {
    val folder = Files.createTempDirectory("listings").toFile
    def open() = new ListingLog(folder.toString, new Configuration())
    try {
      val log = open()
      val offsets = (1 to 45).map { number =>
        val listing = Listing(Vector.empty, Vector(Unread(ListedFile("train", "a", number.toString))))
        val offset = StreamOffset(number.toLong, listing.digest, None, 1)
        log.save(offset, listing)
        log.purge(offset)
        offset
      }
      assert(folder.list().count(_.endsWith(".json")) <= 20)
      assertEquals(open().load(offsets(34)).added.head.file.version, "35")
    } finally FileUtils.deleteDirectory(folder)
  }
}
