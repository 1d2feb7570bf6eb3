package io.github.sparkhf.store

import java.io.IOException

import scala.annotation.tailrec

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.Json
import io.github.sparkhf.errors.BucketErrors
import io.github.sparkhf.errors.ConflictException
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.RemoteFile

/** Fetches a bucket's journals, and corrects listings by them. Runs on the driver. */
object JournalReader {
  private val MaxLookUps = 200
  private val MaxRecordBytes = 256L << 20

  private val pool = new Background("journal", 16)
  private val records = new Cache[String, (JournalRecord, Long)](maxWeight = 32L << 20, _._2)

  /**
   * Corrects a listing by a look-up that comes after it, and so knows of every write that the listing shows. A look-up
   * is repeated while it finds that a journal has moved on.
   *
   * @param journals
   *   where to start from
   * @param doubts
   *   the paths to look up, given a journal
   */
  def view(api: BucketApi, listed: Vector[RemoteFile], journals: Seq[BucketJournal])(
      doubts: BucketJournal => Iterable[String]
  ): BucketView = {
    @tailrec def lookUp(known: Seq[BucketJournal], triesLeft: Int): BucketView = {
      if (triesLeft == 0) throw BucketErrors.tooBusy(s"bucket '${api.id}'")
      val asked = known.flatMap(doubts).distinct
      val names = known.map(filesToLookUp)
      // The journals come last, in case this takes several requests.
      val answer = api.find((asked ++ names.flatten).distinct).map(file => file.path -> file).toMap
      val now = pool.map(known.zip(names)) { case (journal, own) => updated(api, journal, own.flatMap(answer.get)) }
      val hasMoved = known.zip(now).exists { case (before, after) =>
        !after.exists(journal => journal.lastHash == before.lastHash && journal.openSlot == before.openSlot)
      }
      // A download may be ahead of the look-ups, and then an immediate repeat would find the same.
      if (now.contains(None)) api.client.backOff(math.min((MaxLookUps - triesLeft) / 3, 3))
      val isAsked = asked.toSet
      if (hasMoved || !now.flatten.flatMap(doubts).forall(isAsked))
        lookUp(known.zip(now).map { case (before, after) => after.getOrElse(before) }, triesLeft - 1)
      else {
        val stored = listed.filterNot(file => isAsked(file.path)) ++ asked.flatMap(answer.get)
        new BucketView(stored, now.flatten.map(journal => journal.home -> journal).toMap)
      }
    }
    lookUp(journals, MaxLookUps)
  }

  /** Those that show whether the journal's last commit still stands, and what has happened since. */
  private def filesToLookUp(journal: BucketJournal): Seq[String] = {
    val slot = journal.last.slot
    val ofLastCommit = if (slot > 0) journal.allClaims(slot) :+ journal.done(slot) else Nil
    ofLastCommit ++ journal.namesUpTo(journal.openSlot) :+ journal.head
  }

  /** The journal as its `head` names it, if it has one. Later commits may follow. */
  def atHead(api: BucketApi, home: String): Option[BucketJournal] = {
    val unread = BucketJournal(home)
    updated(api, unread, api.find(Seq(unread.head))).filter(_.last.slot > 0)
  }

  /** Nothing if one of the files changed before it could be read. A journal that was deleted starts anew. */
  private def updated(api: BucketApi, journal: BucketJournal, files: Seq[RemoteFile]): Option[BucketJournal] = {
    val found = files.map(file => file.path -> file.xetHash.mkString).toMap
    def record(path: String) = found(path) -> fetch(api, journal, files.find(_.path == path).get)
    try {
      val newest = (journal.last.slot + 1 to journal.openSlot + 2).map(journal.done).filter(found.contains).lastOption
      val head = Seq(journal.head).filter(path => found.get(path).exists(_ != journal.lastHash))
      val commits = (head ++ newest).map(record).filter(_._2.slot > journal.last.slot)
      if (commits.nonEmpty) {
        val (hash, last) = commits.maxBy(_._2.slot)
        Some(BucketJournal(journal.home, last, hash, last.slot + 1))
      } else if (journal.last.slot > 0 && !found.values.exists(_ == journal.lastHash)) Some(BucketJournal(journal.home))
      else if (found.contains(journal.passed(journal.openSlot))) Some(journal.copy(openSlot = journal.openSlot + 1))
      else {
        val claims = (journal.last.slot + 1 to journal.openSlot).flatMap(journal.allClaims).filter(found.contains)
        Some(journal.copy(claims = claims.map(record).toMap, found = found))
      }
    } catch {
      case _: ConflictException => None
      case gone: HubError if gone.status == 404 => None
    }
  }

  private def fetch(api: BucketApi, journal: BucketJournal, file: RemoteFile): JournalRecord = {
    val (record, _) = records.get(file.xetHash.mkString)(download(api, journal, file) -> file.size)
    record
  }

  private def download(api: BucketApi, journal: BucketJournal, file: RemoteFile): JournalRecord = {
    def damaged = BucketErrors.damagedJournal(file.path, api.id, journal.located(BucketJournal.Folder))
    if (file.size > MaxRecordBytes) throw damaged
    val stored = DataFile(file.path, file.size, file.xetHash.mkString, file.xetHash)
    val bytes = BucketSnapshot.sourceOf(api, "").read(stored, 0, file.size.toInt, api.client.traffic)
    try {
      val json = Json.mapper.readTree(bytes)
      val version = json.path("version").asInt
      if (version == 0) throw damaged
      if (version != JournalRecord.Version)
        throw BucketErrors.laterJournal(file.path, api.id, version, JournalRecord.Version)
      JournalRecord.fromJson(json)
    } catch { case _: IOException => throw damaged }
  }

  /** Spares this JVM the download of a record that it has uploaded. */
  def remember(hash: String, record: JournalRecord, size: Long): Unit = records.get(hash)(record -> size)
}
