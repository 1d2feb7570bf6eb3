package io.github.sparkhf.streaming

import org.slf4j.LoggerFactory

import io.github.sparkhf.errors.ConflictException
import io.github.sparkhf.errors.StreamErrors
import io.github.sparkhf.maintenance.Restore
import io.github.sparkhf.options.StreamOptions
import io.github.sparkhf.store.RowSpan
import io.github.sparkhf.store.WriteTag

/**
 * Decides what a stream has to read of a dataset that has changed, or stops it. A compaction is always passed. What
 * becomes of other changes to files that were read is up to the options.
 */
private final class ChangeRules(name: String, options: StreamOptions, watch: DatasetWatch) {
  import ChangeRules._

  /** @param since the commit of the known files, in a repo */
  def next(known: Listing, since: Option[String], state: StreamState): Listing = {
    val commits = if (options.skipChangeCommits) since.flatMap(watch.commitsAfter) else None
    commits match {
      case None => compare(known, since, state)
      case Some(later) =>
        var (listing, previous) = (known, since)
        for (commit <- later; next <- watch.ifReadable(commit.id) if !isHidden(listing, next)) {
          listing = passCommit(listing, previous, next, Restore.made(commit))
          previous = Some(commit.id)
        }
        listing
    }
  }

  /** Files that only a card hides may come back, and must not count as new then. */
  def isHidden(known: Listing, state: StreamState): Boolean =
    options.ignoreDeletes && state.dataset.isEmpty &&
      state.snapshot.find(known.read.take(SampledPaths).map(_.path)).nonEmpty

  /** The files of the state that hold the rows of a batch, whose own files may be gone. */
  def locate(batch: Vector[Unread], listing: Listing, state: StreamState): Vector[Unread] = {
    val (found, missing) = batch.partition(entry => state.file(entry.file).nonEmpty)
    if (missing.isEmpty) batch
    else {
      val edits = state.editLog.entries.filter(_.isCompaction || options.skipChangeCommits)
      val candidates = state.entries.diff(found.map(_.file))
      val trace = Trace.of(edits, missing, candidates)(_ => false)
      if (!trace.isExact) throw StreamErrors.rowsUntraceable(name)
      val lost = trace.unexplained.map(_.file)
      refuseLoss(lost, state, "before its batch was done", wereOnlyDeleted = true)
      val isRewritten = if (options.skipChangeCommits) unreadPlaces(trace) else Set.empty[(String, String)]
      val successors = candidates.map { file =>
        Unread(file, trace.rows.getOrElse(file, if (isRewritten(placeOf(file))) Unread.All else Nil))
      }
      val toRead = successors.filter(_.rows.nonEmpty)
      checkRowsAreLeft(listing, missing, toRead, state)(_ => false)
      found ++ toRead
    }
  }

  /**
   * The state to read a batch from. Files from before an ALTER TABLE do not fit a stream that was started after it, so
   * their rows are taken from the altered files, if the log accounts for all of them.
   */
  def stateFor(batch: Vector[Unread], commit: Option[String]): StreamState = {
    val asListed = watch.at(commit)
    val altered = if (options.skipChangeCommits) watch.afterChangeOfColumns(asListed) else None
    def holdsAllRows(state: StreamState) = {
      val trace = Trace.of(state.editLog.entries, batch, state.entries)(_ => false)
      trace.isExact && trace.unexplained.isEmpty
    }
    altered.filter(holdsAllRows).getOrElse(asListed)
  }

  /** As in Delta, a commit that removes a file adds no rows, and the unread files that it removes are still read. */
  private def passCommit(known: Listing, previous: Option[String], state: StreamState, isRestore: Boolean): Listing = {
    val changes = Comparison.of(known.present, state.entries)
    val isAppend = changes.gone.isEmpty && !isRestore
    val (isGone, newNames) = (changes.gone.toSet, changes.renamed)
    val entries = (known.read.map(Unread(_, Nil)) ++ known.added).flatMap { entry =>
      if (entry.commit.nonEmpty) Some(entry)
      else if (!isGone(entry)) Some(entry.copy(file = newNames.getOrElse(entry.file, entry.file)))
      else if (entry.rows.nonEmpty) Some(entry.copy(commit = previous))
      else None
    }
    Listing.of(entries ++ changes.fresh.map(Unread(_, if (isAppend) Unread.All else Nil)))
  }

  /** Compares two states, with only the log of edits to tell what happened between them. */
  private def compare(known: Listing, since: Option[String], state: StreamState): Listing = {
    val changes = Comparison.of(known.present, state.entries)
    // Whatever has become of a file that is wholly unread is new to the stream.
    val edits = if (changes.gone.forall(_.isWhole)) Vector.empty else state.editLog.entries
    val compactions = Trace.of(edits.filter(_.isCompaction), changes.gone, changes.fresh)(_ => true)
    val lost = compactions.unexplained.filterNot(_.isWhole).map(_.file)

    val rowsOf: ListedFile => Seq[RowSpan] =
      if (lost.nonEmpty && options.skipChangeCommits) appendedRows(known, changes, state)
      else {
        if (!compactions.isExact) throw StreamErrors.rowsUntraceable(name)
        refuseLoss(lost, state, "after it was read", wereOnlyDeleted(lost, changes, compactions, since, state))
        compactions.rows.getOrElse(_, Unread.All)
      }
    val staying = known.present.diff(changes.gone)
    val kept = staying.map(entry => changes.renamed.getOrElse(entry.file, entry.file) -> entry.rows).toMap
    val present = state.entries.map(file => Unread(file, kept.getOrElse(file, rowsOf(file))))

    if (known != Listing.Empty) {
      val (wasKnown, isPresent) = (known.present.map(_.file).toSet, state.entries.toSet)
      val departed = known.present.filterNot(entry => isPresent(entry.file))
      val arrived = present.filter(entry => entry.rows.nonEmpty && !wasKnown(entry.file))
      lazy val paths = state.entries.map(_.path).toSet
      checkRowsAreLeft(known, departed, arrived, state)(path => !paths(path) && watch.follows(path))
    }
    Listing.of(known.past ++ present).copy(time = state.listedAt, loggedUntil = known.loggedUntil ++ newestEdits(state))
  }

  private def newestEdits(state: StreamState): Map[String, Long] =
    if (!state.hasNoHistory) Map.empty
    else state.editLogs.collect { case (folder, log) if log.newest > 0 => folder -> log.newest }

  /** A repo gives every appended row from its history. Without one, those that a change has removed cannot be given. */
  private def checkRowsAreLeft(known: Listing, departed: Seq[Unread], arrived: Seq[Unread], state: StreamState)(
      wasForStream: String => Boolean
  ): Unit = if (options.skipChangeCommits && state.hasNoHistory) {
    val logs = state.editLogs.toVector.map { case (folder, log) => log -> known.loggedUntil.getOrElse(folder, 0L) }
    val edits = logs.flatMap { case (log, seenUntil) => log.entries.filter(_.time > seenUntil) }
    if (logs.exists { case (log, seenUntil) => log.forgottenUntil > seenUntil })
      reportLoss(StreamErrors.changesForgotten(name))
    for (path <- LostRows.find(departed, edits, arrived.map(_.file))(wasForStream))
      reportLoss(StreamErrors.unreadRowsRemoved(path, name))
  }

  private def reportLoss(loss: ConflictException): Unit =
    if (options.failOnDataLoss) throw loss
    else logger.warn(s"The stream goes on, since failOnDataLoss is false, past this: ${loss.getMessage}")

  /** For each new file, the rows that appends have added and that the stream has not given. */
  private def appendedRows(known: Listing, changes: Comparison, state: StreamState): Map[ListedFile, Seq[RowSpan]] = {
    val log = state.editLog
    val trace = Trace.of(log.entries, changes.gone, changes.fresh)(!_.isAppended.contains(false))
    val lost = trace.unexplained.filterNot(_.isWhole).map(_.file)
    val untraced = changes.fresh.filterNot(trace.rows.contains)
    val (tagged, untagged) = untraced.partition(file => WriteTag.of(file.path).nonEmpty)
    val (appended, overwritten) = tagged.partition(file => WriteTag.of(file.path).exists(_.isAppend))

    // Another tool's files say nothing of how they came. A new name is taken for an append, unless a name has vanished.
    val (lostPlaces, isRewrittenUnread) = (lost.map(placeOf).toSet, unreadPlaces(trace))
    val hasVanished = !lostPlaces.subsetOf(untraced.map(placeOf).toSet)
    val newNames = untagged.filterNot(file => lostPlaces(placeOf(file)) || isRewrittenUnread(placeOf(file)))
    val doubtful = if (hasVanished) newNames else Vector.empty

    val mayHaveForgotten = log.forgottenUntil > 0 && log.forgottenUntil >= known.time - ClockSkewMillis
    val hasUnloggedEdit = overwritten.nonEmpty || trace.strangers.exists(_.isAppended.contains(false))
    val hasUnknownOrigin = lost.nonEmpty && trace.strangers.exists(_.isAppended.isEmpty)
    if (!trace.isExact || (mayHaveForgotten && hasUnloggedEdit) || hasUnknownOrigin)
      throw StreamErrors.rowsUntraceable(name)
    for (file <- doubtful.headOption) reportLoss(StreamErrors.appendOrOverwrite(file.path, name))

    val isUnread = (appended ++ untagged.filterNot(file => lostPlaces(placeOf(file)))).toSet -- doubtful
    trace.rows ++ untraced.map(file => file -> (if (isUnread(file)) Unread.All else Nil))
  }

  /** Whether the changes that deleted files are known to have added none, so that the new files hold new rows. */
  private def wereOnlyDeleted(
      lost: Seq[ListedFile],
      changes: Comparison,
      compactions: Trace,
      since: Option[String],
      state: StreamState
  ): Boolean = {
    val fresh = changes.fresh.filterNot(compactions.rows.contains)
    if (fresh.isEmpty && compactions.strangers.isEmpty) true
    else if (state.snapshot.commit.isEmpty)
      fresh.forall(file => WriteTag.of(file.path).exists(_.isAppend)) &&
      compactions.strangers.forall(_.isAppended.contains(true))
    else
      since.flatMap(watch.commitsAfter).exists { later =>
        val isLost = lost.map(_.content).toSet
        val states = (since.iterator ++ later.iterator.map(_.id)).map(commit => watch.at(Some(commit)).entries)
        later.size < MaxCommitsCompared && states.sliding(2).forall { pair =>
          val step = Comparison.of(pair.head.map(Unread(_)), pair.last)
          step.fresh.isEmpty || !step.gone.exists(entry => isLost(entry.file.content))
        }
      }
  }

  /** Stops the stream for files that are gone, unless an option passes what happened to them. */
  private def refuseLoss(lost: Seq[ListedFile], state: StreamState, when: String, wereOnlyDeleted: => Boolean): Unit =
    if (lost.nonEmpty && !options.ignoreChanges && !options.skipChangeCommits) {
      val asOf = when + state.snapshot.commit.map(commit => s" (as of commit $commit)").mkString
      val present = state.entries.map(_.path).toSet
      for (entry <- lost.find(entry => present(entry.path))) throw StreamErrors.fileRewritten(entry.path, name, asOf)
      if (!wereOnlyDeleted) throw StreamErrors.fileReplaced(lost.head.path, name, asOf)
      if (!options.ignoreDeletes) throw StreamErrors.fileDeleted(lost.head.path, name, asOf)
    }
}

private object ChangeRules {
  private val logger = LoggerFactory.getLogger(classOf[ChangeRules])

  private val MaxCommitsCompared = 200
  private val SampledPaths = 100
  private val ClockSkewMillis = 5 * 60 * 1000L

  private def placeOf(file: ListedFile): (String, String) = (file.split, file.path)

  /** Where wholly unread files were that no edit explains. What another tool has put there is unread too. */
  private def unreadPlaces(trace: Trace): Set[(String, String)] =
    trace.unexplained.filter(_.isWhole).map(entry => placeOf(entry.file)).toSet
}
