package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.store.DataFile

/** Keeps a write that removes rows from removing any that its author has not seen, or did not mean. */
private[write] final class OverwriteGuard(start: DatasetState, origin: RowOrigin) {
  private val request = start.request

  /** The reads of the target split that the query's plan shows. */
  private val inputs: Seq[PastRead] =
    if (request.overwrites) origin.inputs.flatMap(ReadHistory.of(_)).filter(_.overlapsAtItsCommit(start)) else Nil

  /** Rows without a lineage may come from the session's last read of the split. */
  private val lastRead: Option[PastRead] =
    if (request.overwrites && origin.hasCutLineage) ReadHistory.of(origin.session).find(_.overlaps(start)) else None

  private val record = new OwnWrite(start.label)

  /** Before the query runs. */
  def checkStart(): Unit = if (request.overwrites) {
    checkTargetIsMeant()
    if (!replacesSomePartitions) checkFresh(_ => true)
  }

  /** Before each attempt to publish the change. */
  def checkChange(now: DatasetState, change: Change): Unit = {
    val dependsOnSplit = inputs.nonEmpty || lastRead.nonEmpty || request.overwrites && origin.table.nonEmpty
    if (dependsOnSplit && now.ownFiles != start.ownFiles) throw WriteErrors.changedSinceRead(start.label)
    if (replacesSomePartitions) {
      val written = change.files.flatMap { case (path, content) =>
        Partitions.sealedFolders(DataFile(path, content.size, version = ""))
      }.toSet
      checkFresh(file => request.clears(file) || Partitions.sealedFolders(file).forall(written))
    }
    record.planned(now, change)
  }

  def publishing[A](publish: => A): A = OverwriteGuard.publishing(Seq(this))(publish)

  /** The write's inputs and the session's reads, which must not take it for another writer's. */
  private def concernedReads: Seq[PastRead] = {
    val sessionReads = ReadHistory.of(origin.session).filter(_.isFromStoreOf(start))
    (inputs ++ sessionReads).filter(_.isFromBranchOf(start))
  }

  private def confirm(): Unit = if (!request.options.createPullRequest) record.confirm()

  /** Such a write is checked only at its commit, when its rows have told which partitions it replaces. */
  private def replacesSomePartitions: Boolean =
    request.replacesPartitions && start.ownFiles.exists(Partitions.sealedFolders(_).isDefined)

  private def checkFresh(matters: DataFile => Boolean): Unit =
    if ((inputs ++ lastRead).exists(_.isStale(start, matters))) throw WriteErrors.changedSinceRead(start.label)

  /** Rows from one split or config may replace another only if the user has named it. */
  private def checkTargetIsMeant(): Unit = {
    val options = request.options
    val traced = origin.rowInputs.flatMap(ReadHistory.of(_)).filter(_.isFromDatasetOf(start))
    // A checkpoint hides its source. If the session never read the target split, its last read stands for that.
    val isHidden = lastRead.isEmpty && start.ownFiles.nonEmpty && origin.query.exists(_.hasCheckpoint)
    val sources = traced ++ (if (isHidden) ReadHistory.of(origin.session).find(_.isFromDatasetOf(start)) else None)
    val otherSplits = sources.flatMap(_.splits).distinct.filter(_ != options.split)
    if (!options.namesSplit && otherSplits.nonEmpty) throw WriteErrors.unnamedTarget(start.label, "split", otherSplits)
    val otherConfigs = sources.filterNot(_.namesFiles).map(_.config).distinct.filter(_ != start.configName)
    if (options.config.isEmpty && otherConfigs.nonEmpty)
      throw WriteErrors.unnamedTarget(start.label, "config", otherConfigs)
  }
}

private[write] object OverwriteGuard {

  /** Publishes one commit for the splits of all these guards. */
  def publishing[A](guards: Seq[OverwriteGuard])(publish: => A): A = {
    val records = guards.map(_.record)
    val reads: Set[PastRead] = guards.iterator.flatMap(_.concernedReads).toSet
    reads.foreach(_.excuse(records))
    val result = publish
    guards.foreach(_.confirm())
    result
  }
}
