package io.github.sparkhf.write.commit

import java.util.UUID
import java.util.concurrent.ThreadLocalRandom
import java.util.concurrent.TimeUnit

import scala.annotation.tailrec

import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.errors.BucketErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.BucketWriteApi
import io.github.sparkhf.hub.http.WaitLog
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.store.JournalReader
import io.github.sparkhf.store.RecentChanges
import io.github.sparkhf.store.StoredText
import io.github.sparkhf.write.plan.Change

/**
 * Commits one write to a folder's `BucketJournal`: claim a slot, see that nobody else has, add the files, commit, and
 * only then delete. Writers that meet at a slot withdraw and try again. A writer whose claim goes quiet is passed, and
 * its write is undone; if it was only slow, it finds that out and starts again.
 *
 * Look-ups should be current. In case they lag, a writer believes only one that shows its own last step, since that one
 * also shows all that others did before.
 *
 * @param look
 *   reads the folder anew
 */
private final class BucketPublisher(bucket: BucketApi, uploader: Uploader, look: () => BucketState) {
  import BucketPublisher._

  private val api = new BucketWriteApi(new BucketApi(bucket.client.persistent, bucket.id))
  // For tidying up, which the next write would do as well.
  private val impatient = new BucketWriteApi(bucket)
  private val traffic = bucket.client.traffic
  private var losses = 0
  private var timesPassed = 0
  private var lookUpsLag = false

  /**
   * @param start
   *   the state before the job
   * @param plan
   *   what to change in a state, given the id for the names of the files
   * @return
   *   the change that was committed
   */
  def publish(start: BucketState, isAppend: Boolean)(plan: (BucketState, String) => Option[Change]): Option[Change] = {
    def prepare(state: BucketState): Option[Attempt] = {
      val id = newId()
      plan(state, id).map(new Attempt(state, id, _))
    }
    @tailrec def commit(prepared: Option[Attempt]): Option[Attempt] = prepared match {
      case Some(attempt) if !attempt.commit() => commit(prepare(awaitTurn(look())))
      case _ => prepared
    }

    // Mostly nothing has changed during the job, so the first attempt is prepared while that is checked.
    val checking = lookers.submit(look())
    val guess = if (start.journal.claims.isEmpty && start.folders.isEmpty) prepare(start) else None
    val now = Background.await(checking)
    var committed: Option[Attempt] = None
    try committed = commit(if (guess.isDefined && now.isSameAs(start)) guess else prepare(awaitTurn(now)))
    finally if (committed.isEmpty && timesPassed > 0) despiteFailure("undo its files")(settle())

    // An append has done what it was asked, and must not fail any more: a rerun would append again.
    for (attempt <- committed)
      if (isAppend && attempt.change.editLog.isEmpty)
        despiteFailure("delete the files that it replaces")(attempt.deleteReplaced())
      else
        try attempt.deleteReplaced()
        catch { case error: HuggingFaceException => throw BucketErrors.leftovers(start.snapshot.name, error) }
    committed.map(_.change)
  }

  /** One try at the next slot. Making it uploads the texts and the record, and changes nothing. */
  private final class Attempt(state: BucketState, id: String, val change: Change) {
    private val journal = state.journal
    private val isPassing = journal.claims.values.exists(_.slot == journal.openSlot)
    private val slot = if (isPassing) journal.openSlot + 1 else journal.openSlot
    private val passing = if (isPassing) Seq(journal.passed(journal.openSlot)) else Nil
    private val claim = journal.claim(slot, ThreadLocalRandom.current().nextInt(_))

    private val texts =
      state.textsToRestore ++ change.texts.map { case (path, text) => path -> bytesOf(text) }
    private val uploadedTexts = Background.driver.map(texts) { case (path, bytes) =>
      path -> uploader.store(bytes, traffic)
    }
    private val record = {
      val written = uploadedTexts.map { case (path, text) => path -> StoredText(text.xetHash.mkString, texts(path)) }
      state.record(slot, id, change, written.toMap)
    }
    private val uploadedRecord = uploader.store(record.bytes, traffic)

    /** Tries to commit, and tells whether that holds for good. If it does not, readers do not see the change. */
    def commit(): Boolean = {
      JournalReader.remember(uploadedRecord.xetHash.mkString, record, uploadedRecord.size)
      val claimedAt = System.nanoTime()
      def isWithinLease = millisSince(claimedAt) < LeaseMillis
      putRecord(passing ++ claim)
      if (!winsSlot()) {
        withdraw(millisSince(claimedAt))
        false
      } else {
        addFiles()
        val stillHoldsSlot = isWithinLease || holdsSlot(lookUpSlot())
        val isCommitted = stillHoldsSlot && markDone(isWithinLease)
        if (!isCommitted) timesPassed += 1
        isCommitted
      }
    }

    def deleteReplaced(): Unit = {
      api.delete((state.abandonedFiles ++ record.deletes.keys).map(journal.located))
      if (record.deletes.nonEmpty) despiteFailure("remove its claim")(impatient.delete(claim))
    }

    /** Writes the commit, and tells whether it counts. One that came late may have been passed. */
    private def markDone(isWithinLease: => Boolean): Boolean =
      try {
        // A lagging listing of a folder above would not lead to this journal.
        RecentChanges.of(bucket).note(Seq(journal.head -> uploadedRecord.xetHash))
        putRecord(Seq(journal.done(slot), journal.head))
        if (isWithinLease && !lookUpsLag) true
        else {
          awaitLookUp(api.bucket.find(Seq(journal.done(slot))))(_.nonEmpty)
          survived(id)
        }
      } catch { case error: HuggingFaceException => throw BucketErrors.outcomeUnknown(state.snapshot.name, error) }

    private def putRecord(paths: Seq[String]): Unit = api.add(paths.map(_ -> uploadedRecord))

    /** The hashes of the journal's files up to the slot, by path. */
    private def lookUpSlot(): Map[String, String] =
      api.bucket.find(journal.namesUpTo(slot) :+ journal.head).map(file => file.path -> file.xetHash.mkString).toMap

    private def winsSlot(): Boolean = holdsSlot(awaitLookUp(lookUpSlot())(found => hasClaim(found) || hasRival(found)))

    private def holdsSlot(found: Map[String, String]): Boolean = hasClaim(found) && !hasRival(found)

    private def hasClaim(found: Map[String, String]): Boolean = claim.forall(found.get(_) == uploadedRecord.xetHash)

    /** Whether another writer has added to the journal since this attempt was planned. */
    private def hasRival(found: Map[String, String]): Boolean = found.exists { case (path, hash) =>
      !uploadedRecord.xetHash.contains(hash) && !passing.contains(path) && !journal.found.get(path).contains(hash)
    }

    private def withdraw(tookMillis: Long): Unit = {
      api.delete(claim)
      losses += 1
      if (losses > MaxLosses) throw BucketErrors.tooBusy(state.snapshot.name)
      val longestMillis = math.min((tookMillis + 10) << math.min(losses, 6), MaxBackOffMillis)
      Thread.sleep(ThreadLocalRandom.current().nextLong(longestMillis))
    }

    private def addFiles(): Unit = {
      val adds = (change.files ++ uploadedTexts).map { case (path, content) => journal.located(path) -> content }
      val strayTexts = state.textsToDelete.filterNot(record.adds.contains).map(journal.located)
      try api.change(adds, strayTexts ++ state.outdated(record))
      catch {
        case error: HuggingFaceException =>
          despiteFailure("delete its files")(impatient.delete(change.files.map(file => journal.located(file._1))))
          throw error
      }
    }
  }

  /** Repeats a look-up until it shows this writer's last step, or for twice as long as a listing may lag. */
  private def awaitLookUp[A](lookUp: => A)(isCurrent: A => Boolean): A = {
    val start = System.nanoTime()
    var found = lookUp
    while (!isCurrent(found) && millisSince(start) < MaxLagMillis) {
      lookUpsLag = true
      WaitLog(s"show a write to bucket '${bucket.id}'", millisSince(start) / 1000, "its look-ups lag")
      Thread.sleep(PollMillis + millisSince(start) / 20)
      found = lookUp
    }
    found
  }

  /** Whether a commit that came late is one that all later writes build on. */
  @tailrec private def survived(id: String): Boolean = {
    val journal = look().journal
    if (!journal.last.includes(id)) false
    else if (journal.claims.values.forall(_.includes(id))) true
    else {
      settle()
      survived(id)
    }
  }

  /** Commits no change of its own, which undoes whatever has no commit. */
  @tailrec private def settle(): Unit = {
    val attempt = new Attempt(awaitTurn(look()), newId(), NoChange)
    if (attempt.commit()) attempt.deleteReplaced() else settle()
  }

  /** The state once no slot is claimed, or the claims have been quiet for so long that their writers may be dead. */
  private def awaitTurn(first: BucketState): BucketState = {
    var state = first
    var quietSince = System.nanoTime()
    def quietMillis = millisSince(quietSince)
    // Two slow writers would pass each other for ever, if they did not grow more patient.
    def patienceMillis =
      (PatienceMillis + MillisPerFile * state.journal.claims.values.map(_.adds.size).sum) << math.min(timesPassed, 7)
    while (state.journal.claims.nonEmpty && quietMillis < patienceMillis) {
      Thread.sleep(PollMillis + ThreadLocalRandom.current().nextLong(PollMillis + quietMillis / 2))
      val next = look()
      if (next.journal.claims.keySet != state.journal.claims.keySet) quietSince = System.nanoTime()
      state = next
    }
    state
  }

  private def despiteFailure(what: String)(tidy: => Unit): Unit =
    try tidy
    catch {
      case error: HuggingFaceException =>
        log.warn(s"A write to bucket '${bucket.id}' could not $what, and leaves that to the next: ${error.getMessage}")
    }
}

private object BucketPublisher {
  private val log = LoggerFactory.getLogger(classOf[BucketPublisher])

  private val lookers = new Background("bucket", 32)

  private val NoChange = Change("", Nil, Nil, Nil, None)

  /** No writer passes a claim that is younger than this, so a commit within the shorter lease needs no check. */
  private val PatienceMillis = 3000L
  private val LeaseMillis = 2500L
  private val MillisPerFile = 2L

  private val PollMillis = 100L
  private val MaxLagMillis = 60000L
  private val MaxBackOffMillis = 10000L
  private val MaxLosses = 100

  /** In a bucket, unlike in a repo, a byte order mark would hide a card's front matter from `datasets`. */
  private def bytesOf(text: String): Array[Byte] = LosslessText.encode(text.stripPrefix(Card.ByteOrderMark))

  private def millisSince(nanoTime: Long): Long = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanoTime)

  private def newId(): String = UUID.randomUUID().toString.takeRight(12)
}
