package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Selection
import io.github.sparkhf.hub.RepoApi.DefaultBranch
import io.github.sparkhf.read.scan.Segment
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/** What one `load` saw of a repo or bucket, and the writes since then that need not count as changes. */
private[write] final class PastRead(
    endpoint: String,
    snapshot: Snapshot,
    private val layout: PastLayout,
    selection: Selection,
    val config: String,
    segments: Seq[Segment]
) {

  /** For each commit, a write for each of its splits. */
  @volatile private var ownCommits = Vector.empty[Seq[OwnWrite]]

  def splits: Seq[String] = segments.map(_.slice.split).distinct

  /** Equal for reads that asked for the same thing. */
  def question: Any = (endpoint, snapshot.name, selection, config, splits)

  /** Whether the user chose files, so that the config and the splits have only the names that those suggest. */
  def namesFiles: Boolean = selection.namesFiles

  /** One load of several configs is a read of each. */
  def isOfSameLoadAs(other: PastRead): Boolean = layout eq other.layout

  def excuse(commit: Seq[OwnWrite]): Unit = synchronized(ownCommits :+= commit)

  def isFromStoreOf(target: DatasetState): Boolean =
    endpoint == target.request.options.access.endpoint &&
      (hasRootOf(target) || KnownFile.storeOf(snapshot) == KnownFile.storeOf(target.snapshot))

  /** The folders of a bucket are datasets of their own, however they are named. */
  def isFromDatasetOf(target: DatasetState): Boolean = isFromStoreOf(target) && {
    def writtenFolder = KnownFile.addressOf(target.snapshot, target.request.options.dataDir.mkString)
    def readFolder = KnownFile.addressOf(snapshot, selection.dataDir.mkString)
    snapshot.commit.isDefined || readFolder.stripSuffix("/") == writtenFolder.stripSuffix("/")
  }

  /** A read of another revision is never stale: loading one is the way to go back on purpose. */
  def isFromBranchOf(target: DatasetState): Boolean =
    selection.revision.getOrElse(DefaultBranch) == target.request.options.revision.getOrElse(DefaultBranch)

  /** Whether it read the target split, or files that are or were part of it. Costs no request. */
  def overlaps(target: DatasetState): Boolean =
    isFromStoreOf(target) && (segments.exists(isNamedLike(target, _)) || filesReadOf(target).nonEmpty)

  /** As `overlaps`, but also finds files that a repo's split has lost without a trace. */
  def overlapsAtItsCommit(target: DatasetState): Boolean =
    overlaps(target) || isFromStoreOf(target) && isFromOlderCommit(target) && {
      val before = filesBefore(target)
      before.exists(filesRead)
    }

  /**
   * Whether the target split differs from what it was at this read, other than by the excused writes.
   *
   * @param matters
   *   chooses the files to compare
   */
  def isStale(target: DatasetState, matters: DataFile => Boolean): Boolean =
    isFromBranchOf(target) && (snapshot.commit.isEmpty || isFromOlderCommit(target)) && {
      val before = filesBefore(target)
      val now = target.ownFiles.map(KnownFile.of(target.snapshot, _)).toSet
      val landedCommits = ownCommits.filter(_.exists(_.hasLanded(now)))
      val landed = landedCommits.flatten
      val gained = (now -- before).filterNot(file => landed.exists(_.hasAdded(file)))
      val lost = (before -- now).filterNot(file => landed.exists(_.hasRemoved(file)))
      (gained ++ lost).exists(file => matters(file.listed)) ||
      landedCommits.lastOption.exists(_.exists(latest => latest.target == target.label && latest.hasLostFiles(now)))
    }

  private lazy val filesRead: Set[KnownFile] = segments.flatMap(_.files).map(KnownFile.of(snapshot, _)).toSet

  private def hasRootOf(target: DatasetState): Boolean = snapshot.name == target.snapshot.name

  private def isFromOlderCommit(target: DatasetState): Boolean =
    snapshot.commit.isDefined && snapshot.commit != target.snapshot.commit

  /** A repo can say what the split held at any commit. Of a bucket, only what the read listed is known. */
  private def filesBefore(target: DatasetState): Set[KnownFile] =
    if (snapshot.commit.isDefined) layout.filesOf(target)
    else if (selection.dataFiles.isEmpty) filesReadOf(target)
    else {
      val present = target.ownFiles.flatMap(file => pathIn(snapshot, KnownFile.of(target.snapshot, file)))
      filesReadOf(target) ++ snapshot.find(present).map(KnownFile.of(snapshot, _))
    }

  private def filesReadOf(target: DatasetState): Set[KnownFile] =
    segments.flatMap { segment =>
      val hasSameName = segment.slice.split == target.request.options.split
      def belongs(path: String) = target.own.exists(_.takes(path)) ||
        hasSameName && FileNames.isInside(path, target.folder) && !target.others.exists(_.takes(path))
      val files =
        if (isNamedLike(target, segment)) segment.files
        else if (hasRootOf(target)) segment.files.filter(file => belongs(file.path))
        else segment.files.filter(file => pathIn(target.snapshot, KnownFile.of(snapshot, file)).exists(belongs))
      files.map(KnownFile.of(snapshot, _))
    }.toSet

  private def isNamedLike(target: DatasetState, segment: Segment): Boolean =
    segment.slice.split == target.request.options.split && selection.dataFiles.isEmpty && config == target.configName &&
      isFromDatasetOf(target) && (snapshot.commit.isEmpty || selection.dataDir.isEmpty)

  private def pathIn(root: Snapshot, file: KnownFile): Option[String] = {
    val prefix = KnownFile.addressOf(root, "")
    if (file.address.startsWith(prefix)) Some(file.address.drop(prefix.length)) else None
  }
}
