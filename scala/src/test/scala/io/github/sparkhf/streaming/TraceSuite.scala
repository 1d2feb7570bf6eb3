package io.github.sparkhf.streaming

import java.nio.charset.StandardCharsets.UTF_8

import scala.util.Random

import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.store._

class TraceSuite extends munit.FunSuite {
  private type Rows = Vector[Int]

  private def hashOf(rows: Rows) = DigestUtils.sha256Hex(rows.mkString(","))

  private def edited(old: Seq[Rows], now: Seq[Rows], deleted: Seq[RowSpan] = Nil) = EditedFiles(
    old.map(rows => DataFile("a.parquet", 1, hashOf(rows)) -> rows.size.toLong),
    now.map(rows => StoredObject(1, Some(hashOf(rows)), None) -> rows.size.toLong),
    deleted
  )

  private def stored(log: EditLog): EditLog = EditLog.parse(EditLog.text(log).getBytes(UTF_8), "test").get

  private def listed(files: Vector[Rows]) = files.zipWithIndex.map { case (rows, index) =>
    ListedFile("train", s"$index.parquet", hashOf(rows))
  }

  private def picked(rows: Rows, spans: Seq[RowSpan]): Rows =
    spans.toVector.flatMap(span => rows.slice(span.start.toInt, span.end.min(rows.size.toLong).toInt))

  /**
   * Appends, compacts and deletes at random, and now and then reads some files. Gives the rows read and those left,
   * unless a file could not be followed, which stops a stream.
   */
  private def simulate(random: Random, deletes: Boolean, newRow: () => Int): Option[(Rows, Rows)] = {
    var (files, log, known, read) = (Vector.empty[Rows], EditLog.Empty, Vector.empty[Unread], Vector.empty[Int])
    var hasStopped = false
    def poll(readsAll: Boolean): Unit = {
      val changes = Comparison.of(known, listed(files))
      val trace = Trace.of(log.entries, changes.gone, changes.fresh)(_ => true)
      assert(trace.isExact)
      hasStopped ||= trace.unexplained.exists(!_.isWhole)
      val kept = known.diff(changes.gone).map(entry => changes.renamed.getOrElse(entry.file, entry.file) -> entry.rows)
      known = listed(files).zip(files).map { case (file, rows) =>
        val unread = kept.toMap.getOrElse(file, trace.rows.getOrElse(file, Unread.All))
        val isRead = readsAll || random.nextBoolean()
        if (isRead) read ++= picked(rows, unread)
        Unread(file, if (isRead) Nil else unread)
      }
      assertEquals(Listing.parse(Listing.of(known).bytes), Listing.of(known))
    }
    def replace(at: Int, count: Int, now: Seq[Rows], deleted: Seq[RowSpan]): Unit = {
      log = stored(EditLog.extended(log, Seq(edited(files.slice(at, at + count), now, deleted)), deleted.isEmpty, 1))
      files = files.patch(at, now, count)
    }
    for (_ <- 1 to 30) {
      val at = random.nextInt(files.size.max(1))
      random.nextInt(6) match {
        case 0 if files.size > at + 1 =>
          val count = 2 + random.nextInt(files.size - at - 1)
          val rows = files.slice(at, at + count).flatten
          replace(at, count, rows.grouped(if (random.nextBoolean()) rows.size else rows.size - 1).toVector, Nil)
        case 1 if deletes && files.nonEmpty =>
          val row = random.nextInt(files(at).size)
          replace(at, 1, Seq(files(at).patch(row, Nil, 1)).filter(_.nonEmpty), Seq(RowSpan(row.toLong, row + 1L)))
        case 2 => poll(readsAll = false)
        case _ => files :+= Vector.fill(1 + random.nextInt(3))(newRow())
      }
    }
    poll(readsAll = true)
    if (hasStopped) None else Some((read, files.flatten))
  }

  test("through appends, compactions and deletes, each row that is left is read, and none twice") {
    val outcomes = (1 to 200).flatMap { seed =>
      val numbers = Iterator.from(0)
      simulate(new Random(seed), deletes = true, () => numbers.next())
    }
    for ((read, left) <- outcomes) assertEquals((read.distinct.size, left.diff(read)), (read.size, Vector.empty[Int]))
    assert(outcomes.size > 150, outcomes.size)
  }

  test("files with the same content are each read once") {
    val outcomes = (1 to 200).map(new Random(_)).flatMap(random => simulate(random, false, () => random.nextInt(2)))
    for ((read, left) <- outcomes) assertEquals(read.sorted, left.sorted)
    assert(outcomes.size > 100, outcomes.size)
  }

  test("a partly read file that lost unknown rows cannot be traced") {
    val edits =
      Seq(edited(Seq(Vector(1), Vector(2, 3)), Seq(Vector(1, 2, 3))), edited(Seq(Vector(1, 2, 3)), Seq(Vector(1, 3))))
    val log = EditLog.extended(EditLog.Empty, edits, isCompaction = false, 1)
    val read = listed(Vector(Vector(1))).map(Unread(_, Nil))
    assert(!Trace.of(log.entries, read, listed(Vector(Vector(1, 3))))(_ => true).isExact)
  }

  test("the log stays small, and says until when it has forgotten") {
    val entry = EditLog.extended(EditLog.Empty, Seq(edited(Seq(Vector(1)), Seq(Vector(2)))), false, 0).entries.head
    val log = EditLog(Vector.tabulate(30000)(index => entry.copy(time = index + 1L)), 0)
    val kept = stored(log)
    assert(EditLog.text(log).length <= (2 << 20))
    assertEquals(kept.entries, log.entries.drop(kept.forgottenUntil.toInt))
    assert(kept.entries.size > 10000 && kept.forgottenUntil > 0)
  }

  test("a mangled log is dropped or refused, or can be followed") {
    val random = new Random(1)
    val edits = Seq(edited(Seq(Vector(1), Vector(2, 3)), Seq(Vector(1, 3)), Seq(RowSpan(1, 2))))
    val text = EditLog.text(EditLog.extended(EditLog.Empty, edits, isCompaction = true, 1))
    val junk = Vector("", "\"", "-", "9" * 19, "null", "[", "]", "{", "}", ",", "[" * 5000)
    val read = listed(Vector(Vector(1))).map(Unread(_, Nil))
    for (_ <- 1 to 1000) {
      val mangled = text.patch(random.nextInt(text.length), junk(random.nextInt(junk.size)), random.nextInt(4))
      val log =
        try EditLog.parse(mangled.getBytes(UTF_8), "test")
        catch { case _: HuggingFaceException => None }
      for (sound <- log) {
        val trace = Trace.of(sound.entries, read, listed(Vector(Vector(1, 3))))(_ => true)
        assert(trace.rows.values.flatten.forall(span => 0 <= span.start && span.start < span.end), mangled)
      }
    }
  }
}
