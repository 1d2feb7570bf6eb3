package io.github.sparkhf.write.commit

import java.util.concurrent.TimeUnit

import io.github.sparkhf.dataset.Card
import io.github.sparkhf.store._
import io.github.sparkhf.write.plan.Change
import io.github.sparkhf.write.plan.InMemorySnapshot

/**
 * A bucket's folder at one moment, as a writer sees it. Paths start at the folder.
 *
 * @param folders
 *   gives the data files, if the view holds only the journal, the texts, and what unfinished writes have left
 */
private final class BucketState(
    val snapshot: BucketSnapshot,
    view: BucketView,
    val folders: Option[FoldersOnDemand] = None
) {
  import BucketState._

  val journal: BucketJournal = view.journals.getOrElse(snapshot.root, BucketJournal(snapshot.root))

  private val inView = view.files.map(snapshot.dataFile).filterNot(_.path.contains(BucketJournal.Folder + "/"))
  private val byPath = inView.map(file => file.path -> file).toMap

  /** All that are known so far. */
  def files: Vector[DataFile] =
    inView ++ folders.toSeq.flatMap(_.seen.values).filterNot(file => byPath.contains(file.path))

  private def fileAt(path: String): Option[DataFile] = byPath.get(path).orElse(folders.flatMap(_.seen.get(path)))

  /** The files that are there without a commit. */
  private val strays: Seq[String] = view.stored.collect {
    case file if journal.uncommitted.contains(file.path -> file.xetHash.mkString) => snapshot.dataFile(file).path
  }

  def isSameAs(other: BucketState): Boolean =
    folders.isEmpty && other.folders.isEmpty && journal.found == other.journal.found && byPath == other.byPath

  /** The texts that an abandoned write has replaced, with what they should hold. */
  def textsToRestore: Map[String, Array[Byte]] = textsAt(strays).map { case (path, text) => path -> text.bytes }

  /** The texts that an abandoned write has created. */
  def textsToDelete: Seq[String] = strays.filter(path => WriteTag.of(path).isEmpty && !byPath.contains(path))

  /** The data files that abandoned writes have added, or may have added by now. */
  def abandonedFiles: Seq[String] =
    (strays ++ journal.claims.values.flatMap(_.adds.keys)).distinct.filter(WriteTag.of(_).isDefined)

  /** Those of them that a commit has already undone, and that are still there. */
  def undoneFiles: Seq[String] = strays.intersect(journal.last.undone.map(_.path)).filter(WriteTag.of(_).isDefined)

  /** The hashes of the files that the last commit replaces and that are still there, by path. */
  def leftovers: Map[String, String] =
    view.stored.filter(journal.isReplaced).map(snapshot.dataFile).map(file => file.path -> file.version).toMap

  /** The journal's files that nobody needs once this record has its slot, from the bucket's root. */
  def outdated(record: JournalRecord): Seq[String] = {
    val oldestKept = math.min(record.recentWrites.head.slot, journal.last.slot)
    val old = view.stored.map(_.path).filter { path =>
      BucketJournal.slotOf(path).exists { case (home, slot) =>
        home == journal.home && (slot < oldestKept || slot < journal.last.slot && path.contains(".claim-"))
      }
    }
    if (journal.isUnfinished) old else old ++ journal.lastClaim
  }

  /** The record of a write that follows this state, and abandons the writes that have only claimed a slot. */
  def record(slot: Long, id: String, change: Change, written: Map[String, StoredText]): JournalRecord = {
    val last = journal.last
    val now = System.currentTimeMillis()
    val adds = change.files.map { case (path, content) => path -> content.xetHash.mkString }.toMap ++
      written.map { case (path, text) => path -> text.hash }
    val deletes = leftovers ++ change.deletes.flatMap(fileAt).map(file => file.path -> file.version).toMap
    val changes = adds.toSeq.map { case (path, hash) => PathChange(path, Some(hash), now) } ++
      deletes.keys.map(PathChange(_, None, now))
    val isChanged = changes.map(_.path).toSet
    val recent = last.recent.filter(old => now - old.time < RecentMillis && !isChanged(old.path)) ++ changes

    val isStray = strays.toSet
    val abandoned = journal.claims.values.flatMap(_.adds).map { case (path, hash) => PathChange(path, Some(hash), now) }
    val undone = (last.undone.filter(old => now - old.time < UndoneMillis || isStray(old.path)) ++ abandoned)
      .filter(old => adds.get(old.path).orElse(byPath.get(old.path).map(_.version)) != old.hash)
    val keptTexts = last.texts.keys.filter(Card.FileNames.contains) ++ undone.map(_.path)

    val recentWrites = last.recentWrites.filter(old => old.slot == last.slot || now - old.time < WritesMillis)
    val texts = textsAt(keptTexts) ++ written
    JournalRecord(
      slot,
      adds,
      deletes,
      textsAt(written.keys),
      texts,
      recentWrites :+ RecentWrite(slot, id, now),
      recent,
      undone
    )
  }

  private def textsAt(paths: Iterable[String]): Map[String, StoredText] =
    paths.flatMap(byPath.get(_)).map(file => file.path -> StoredText(file.version, snapshot.readAll(file))).toMap
}

private object BucketState {

  /** Far longer than a listing lags, since the writers' clocks may differ. */
  private val RecentMillis = TimeUnit.MINUTES.toMillis(5)

  /** Longer than a writer waits for the answer to its commit. */
  private val WritesMillis = TimeUnit.MINUTES.toMillis(30)
  private val UndoneMillis = TimeUnit.HOURS.toMillis(6)

  /**
   * Looks up what a listing may have wrong: the card, these texts, and what unfinished writes have left. A large dataset
   * whose card names its configs is not listed whole.
   *
   * @param wasLarge
   *   whether an earlier look has found it so
   * @param isHidden
   *   chooses files that a plan must not see in the folders of a large dataset
   */
  def read(
      snapshot: BucketSnapshot,
      texts: Seq[String],
      wasLarge: Boolean,
      isHidden: DataFile => Boolean
  ): BucketState = {
    def doubts(isListed: Boolean)(journal: BucketJournal): Seq[String] =
      if (journal.home != snapshot.root) Nil
      else {
        val undone =
          journal.last.undone.filter(!isListed || System.currentTimeMillis() - _.time < RecentMillis).map(_.path)
        val claimedTexts = journal.claims.values.flatMap(_.adds.keys).filter(WriteTag.of(_).isEmpty)
        val replaced = if (journal.isUnfinished) journal.last.deletes.keys else Nil
        (Card.FileNames ++ texts ++ undone ++ claimedTexts ++ replaced).map(journal.located)
      }
    lazy val ofJournal = snapshot.viewOfJournal(doubts(isListed = false))
    lazy val hasConfigs =
      Card.load(new InMemorySnapshot(snapshot, ofJournal.files.map(snapshot.dataFile))).configs.nonEmpty
    var isLarge = wasLarge && hasConfigs
    def instead(): Option[BucketView] = {
      isLarge = hasConfigs
      if (isLarge) Some(ofJournal) else None
    }
    val view = if (isLarge) ofJournal else snapshot.viewForWriting(doubts(isListed = true), () => instead())
    new BucketState(snapshot, view, if (isLarge) Some(new FoldersOnDemand(snapshot, isHidden)) else None)
  }
}
