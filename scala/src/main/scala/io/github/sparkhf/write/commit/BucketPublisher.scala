package io.github.sparkhf.write.commit

import java.util.UUID
import java.util.concurrent.ThreadLocalRandom
import java.util.concurrent.TimeUnit

import scala.annotation.tailrec

import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.errors.BucketErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.BucketWriteApi
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.store.BucketView
import io.github.sparkhf.store.StoredText
import io.github.sparkhf.write.plan.Change

/**
 * Commits one write to a folder's `BucketJournal`: claim a slot, see that nobody else has, add the files, commit, and
 * only then delete. Writers that meet at a slot withdraw and try again. A writer whose claim goes quiet is passed, and
 * its write is undone; if it was only slow, it finds that out and starts again.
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
  private var ownClaim: Seq[String] = Nil

  /**
   * @param plan
   *   what to change in a state, given the id for the names of the files
   * @return
   *   the change that was committed
   */
  def publish(isAppend: Boolean)(plan: (BucketState, String) => Option[Change]): Option[Change] = {
    @tailrec def loop(): Option[Change] = {
      val state = awaitTurn()
      val id = newId()
      plan(state, id) match {
        case None => None
        case Some(change) =>
          if (!commit(state, id, change)) loop()
          else {
            deleteReplaced(state, change, isAppend)
            Some(change)
          }
      }
    }
    var committed: Option[Change] = None
    try {
      committed = loop()
      committed
    } finally if (committed.isEmpty && timesPassed > 0) despiteFailure("undo its files")(settle())
  }

  /** Whether the change is committed for good. If not, readers do not see it. */
  private def commit(state: BucketState, id: String, change: Change): Boolean = {
    val journal = state.journal
    val slot = if (journal.claims.values.exists(_.slot == journal.openSlot)) journal.openSlot + 1 else journal.openSlot
    val newTexts = (change.cards ++ change.receipt).map { case (path, text) => path -> LosslessText.encode(text) }
    val texts = Background.driver.map(state.textsToRestore ++ newTexts) { case (path, bytes) =>
      (path, bytes, upload(bytes))
    }
    val record =
      state.record(
        slot,
        id,
        change,
        texts.map { case (path, bytes, stored) => path -> StoredText(stored.xetHash.mkString, bytes) }.toMap
      )
    val stored = upload(record.bytes)
    BucketView.remember(stored.xetHash.mkString, record, stored.size)

    val claim = journal.claim(slot, ThreadLocalRandom.current().nextInt(_))
    val passing = (journal.openSlot until slot).map(journal.passed)
    val started = System.nanoTime()
    def elapsedMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - started)
    def holdsSlot(): Boolean = {
      val found =
        api.bucket.find(journal.namesUpTo(slot) :+ journal.head).map(file => file.path -> file.xetHash.mkString).toMap
      claim.forall(found.get(_) == stored.xetHash) &&
      (found -- claim -- passing).forall { case (path, hash) => journal.found.get(path).contains(hash) }
    }

    api.add((passing ++ claim).map(_ -> stored))
    if (!holdsSlot()) {
      api.delete(claim)
      losses += 1
      if (losses > MaxLosses) throw BucketErrors.tooBusy(state.snapshot.name)
      Thread.sleep(
        ThreadLocalRandom.current().nextLong(math.min((elapsedMillis + 10) << math.min(losses, 6), MaxBackOffMillis))
      )
      false
    } else {
      val adds = change.files ++ texts.map { case (path, _, content) => path -> content }
      try
        api.change(
          adds.map { case (path, content) => journal.located(path) -> content },
          state.textsToDelete.filterNot(record.adds.contains).map(journal.located) ++ state.outdated(record)
        )
      catch {
        case error: HuggingFaceException =>
          despiteFailure("delete its files")(impatient.delete(change.files.map(file => journal.located(file._1))))
          throw error
      }
      val isCommitted = (elapsedMillis < LeaseMillis || holdsSlot()) && {
        try {
          api.add(Seq(journal.done(slot) -> stored, journal.head -> stored))
          elapsedMillis < LeaseMillis || survived(id)
        } catch { case error: HuggingFaceException => throw BucketErrors.outcomeUnknown(state.snapshot.name, error) }
      }
      if (isCommitted) ownClaim = claim else timesPassed += 1
      isCommitted
    }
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
    val state = awaitTurn()
    if (commit(state, newId(), NoChange)) api.delete(state.abandonedFiles.map(state.journal.located)) else settle()
  }

  /** The state once no slot is claimed, or the claims have been quiet for so long that their writers may be dead. */
  private def awaitTurn(): BucketState = {
    var state = look()
    var quietSince = System.nanoTime()
    def quietMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - quietSince)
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

  /** An append has done what it was asked by now, and must not fail: a rerun would append again. */
  private def deleteReplaced(state: BucketState, change: Change, isAppend: Boolean): Unit = {
    def delete(): Unit = {
      api.delete((change.deletes ++ state.abandonedFiles).map(state.journal.located))
      if (change.deletes.nonEmpty) despiteFailure("remove its claim")(impatient.delete(ownClaim))
    }
    if (isAppend) despiteFailure("delete files that it replaces")(delete())
    else
      try delete()
      catch { case error: HuggingFaceException => throw BucketErrors.leftovers(state.snapshot.name, error) }
  }

  private def despiteFailure(what: String)(tidy: => Unit): Unit =
    try tidy
    catch {
      case error: HuggingFaceException =>
        log.warn(s"A write to bucket '${bucket.id}' could not $what, and leaves that to the next: ${error.getMessage}")
    }

  private def upload(bytes: Array[Byte]): StoredObject = {
    val upload = uploader.start(traffic)
    try {
      upload.write(bytes)
      upload.finish()
    } finally upload.close()
  }
}

private object BucketPublisher {
  private val log = LoggerFactory.getLogger(classOf[BucketPublisher])

  private val NoChange = Change("", Nil, Nil, Nil, None)

  /** No writer passes a claim that is younger than this, so a commit within the shorter lease needs no check. */
  private val PatienceMillis = 3000L
  private val LeaseMillis = 2500L
  private val MillisPerFile = 5L

  private val PollMillis = 100L
  private val MaxBackOffMillis = 10000L
  private val MaxLosses = 100

  private def newId(): String = UUID.randomUUID().toString.takeRight(12)
}
