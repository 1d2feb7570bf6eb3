package io.github.sparkhf.store

import io.github.sparkhf.hub.RemoteFile

/**
 * The journal of the writes to one folder of a bucket, as it was last seen. A bucket has no commits and its listing
 * lags, but a look-up by name is current. So writes take numbered slots, whose files have names that can be guessed:
 *
 *   - `7.claim-*`: the record of a write that wants slot 7. Readers hide what it adds. It stays until the files that
 *     the write replaces are deleted.
 *   - `7.done`: the same record, once the write has added all of its files. This is the commit.
 *   - `7.passed`: the claims on slot 7 went quiet, and another writer has moved on to slot 8.
 *   - `head`: a recent commit, which spares a search from slot 1.
 *
 * The journal does not own the folder: files that other tools add, change or delete count as they are.
 *
 * @param home
 *   the folder, from the bucket's root
 * @param last
 *   the latest commit
 * @param openSlot
 *   the first slot after it that has not been passed
 * @param claims
 *   the records that claim a slot after `last`, by hash
 * @param found
 *   the hashes of those of the journal's files that the last look-up found, by path
 */
final case class BucketJournal(
    home: String,
    last: JournalRecord = JournalRecord(),
    lastHash: String = "",
    openSlot: Long = 1,
    claims: Map[String, JournalRecord] = Map.empty,
    found: Map[String, String] = Map.empty
) {
  import BucketJournal._

  private val prefix = if (home.isEmpty) "" else home + "/"

  def located(path: String): String = prefix + path

  def exists: Boolean = found.nonEmpty

  def head: String = located(s"$Folder/head")

  def done(slot: Long): String = located(s"$Folder/$slot.done")

  def passed(slot: Long): String = located(s"$Folder/$slot.passed")

  /**
   * The names for a claim: one of ten in each of several rows. Writers cannot create a file only if it is absent, but
   * two claims hide each other only if they chose alike in every row.
   */
  def claim(slot: Long, choose: Int => Int): Seq[String] =
    (0 until ClaimRows).map(claimName(slot, _, choose(ClaimColumns)))

  def allClaims(slot: Long): Seq[String] =
    for (row <- 0 until ClaimRows; column <- 0 until ClaimColumns) yield claimName(slot, row, column)

  /** The files that tell whether anything has happened after `last`, up to this slot. */
  def namesUpTo(slot: Long): Seq[String] =
    (last.slot + 1 to slot).flatMap(each => allClaims(each) :+ passed(each)) ++ (last.slot + 1 to slot + 2).map(done)

  /** What is left of the claim of `last`. */
  def lastClaim: Seq[String] = allClaims(last.slot).filter(found.get(_).contains(lastHash))

  /** Whether all later writes build on `last`. A commit that came late may be undone by a claim that passed it. */
  def isLastFinal: Boolean = claims.values.forall(follows)

  /** Whether files that `last` replaces may still be there. */
  def isUnfinished: Boolean = last.deletes.nonEmpty && lastClaim.nonEmpty

  /** The paths and hashes of what has been added without a commit, each with what the path holds for readers. */
  lazy val uncommitted: Map[(String, String), Option[StoredText]] = {
    val undone =
      for (change <- last.undone; hash <- change.hash) yield (change.path, hash) -> last.texts.get(change.path)
    val claimed = for {
      claim <- claims.values.toSeq
      (path, hash) <- claim.adds
      // A claim that was planned before `last` does not know the texts that `last` has left.
      committed = if (follows(claim)) None else last.texts.get(path)
    } yield (path, hash) -> committed.orElse(claim.textsBefore.get(path))
    (undone ++ claimed).map { case ((path, hash), instead) => (located(path), hash) -> instead }.toMap
  }

  /** Whether the file has been replaced by a commit, and only waits to be deleted. */
  def isReplaced(file: RemoteFile): Boolean = {
    def replacedHash = last.deletes.get(file.path.drop(prefix.length))
    waitsToDelete && file.path.startsWith(prefix) && replacedHash.exists(file.xetHash.contains)
  }

  private lazy val waitsToDelete = isUnfinished

  private def follows(claim: JournalRecord): Boolean = claim.recentWrites.exists(_.slot == last.slot)

  private def claimName(slot: Long, row: Int, column: Int) = located(s"$Folder/$slot.claim-$row$column")
}

object BucketJournal {
  val Folder = ".spark-huggingface/journal"

  private val ClaimRows = 5
  private val ClaimColumns = 10
  private val SlotFile = s"""(?s)(?:(.*)/)?\\Q$Folder\\E/(\\d{1,18})\\.[\\w-]+""".r
  private val AnyFile = s"""(?s)(?:(.*)/)?\\Q$Folder\\E/[^/]+""".r

  /** The home of the journal that the file is part of. */
  def homeOf(path: String): Option[String] = path match {
    case AnyFile(home) => Some(Option(home).getOrElse(""))
    case _ => None
  }

  /** The home and the slot that a journal's file belongs to. */
  def slotOf(path: String): Option[(String, Long)] = path match {
    case SlotFile(home, slot) => Some(Option(home).getOrElse("") -> slot.toLong)
    case _ => None
  }
}
