package io.github.sparkhf.formats.csv

import java.nio.charset.StandardCharsets.UTF_8

import scala.util.Random

import org.apache.commons.io.IOUtils

import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.json.JsonBoundary
import io.github.sparkhf.formats.parsing._
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

class PartsSuite extends munit.FunSuite {
  private def cut(text: String, boundary: Boundary, random: Random): Seq[String] = {
    val bytes = text.getBytes(UTF_8)
    val file = DataFile("a", bytes.length.toLong, "")
    val source = new FileSource {
      override def id: String = "memory"
      override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] =
        bytes.slice(offset.toInt, offset.toInt + length)
    }
    val reading = new TextParser[String] {
      override def read(content: Content): Iterator[String] = Iterator(IOUtils.toString(content, UTF_8))
      override def divide(head: Content): Option[SplitRule[String]] = Some(SplitRule(boundary, 0L, read))
    }
    val edges = (Seq(0L, file.size) ++ Seq.fill(12)(random.nextInt(bytes.length).toLong)).distinct.sorted
    val texts = TextFiles("test", "text", Encoding("UTF-8", "strict"))
    edges.zip(edges.tail).map { case (start, end) =>
      PartInput.using(source)(texts.prepare(FilePart(file, "", start, end), _, reading, Quota.unlimited)().mkString)
    }
  }

  private def words(random: Random, most: Int, pieces: String*): String =
    Seq.fill(random.nextInt(most + 1))(pieces(random.nextInt(pieces.size))).mkString

  /** The parts must add up to the text, each made of whole rows, and must mostly be several. */
  private def check(boundary: Boundary)(row: Random => String): Unit = {
    val counts = for (seed <- 0 until 200) yield {
      val random = new Random(seed)
      val rows = Seq.fill(1 + random.nextInt(40))(row(random))
      val parts = cut(rows.mkString, boundary, random)
      assertEquals(parts.mkString, rows.mkString, s"seed $seed")
      assert(parts.scanLeft(0)(_ + _.length).forall(rows.scanLeft(0)(_ + _.length).toSet), s"seed $seed")
      parts.count(_.nonEmpty)
    }
    assert(counts.sum > 3 * counts.size)
  }

  private def field(random: Random): String =
    if (random.nextBoolean()) words(random, 1, "a", "é", "5\" disk", "x\"\"")
    else "\"" + words(random, 5, "a", ",", "\n", "\r\n", "\"\"") + "\""

  test("parts of text hold whole lines") {
    check(Boundary.Line)(random => words(random, 9, "a", "é", " ") + words(random, 1, "\r") + "\n")
  }

  test("parts hold whole paragraphs") {
    check(Boundary.EmptyLine)(random => words(random, 3, "\n") + words(random, 4, "a\n", "b\r\n") + "c\n\n")
  }

  test("parts of JSON hold whole objects, however they are laid out") {
    check(JsonBoundary) { random =>
      val items = words(random, 4, "{}\n,\n", "{\n},", "\"}\\n{\",", "\n{\"a\":\n{}\n}, ")
      s"""{"list": [${items}1]}""" + words(random, 3, "\n", "\r\n", " ")
    }
  }

  test("parts of CSV hold whole records, whatever their quotes hold") {
    check(new CsvBoundary(',', '"', None))(random => Seq.fill(3)(field(random)).mkString("", ",", "\n"))
  }

  test("a stretch without quotes that is longer than any field is outside quotes") {
    check(new CsvBoundary(',', '"', Some(12)))(random =>
      (if (random.nextInt(9) == 0) field(random) else "a") + ",bcd\n"
    )
  }
}
