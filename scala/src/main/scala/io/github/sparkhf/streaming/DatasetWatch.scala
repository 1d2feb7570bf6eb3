package io.github.sparkhf.streaming

import java.util.concurrent.TimeUnit

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.common.Hadoop
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.NoSuchData
import io.github.sparkhf.errors.StreamErrors
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.read.DatasetLoader
import io.github.sparkhf.read.scan.LoadRequest
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store._

/** What a stream can read at one moment. There is no dataset while its split is missing. */
private final class StreamState(val snapshot: Snapshot, val dataset: Option[LoadedDataset], logs: EditLogs) {

  // The file that holds the schema of an empty split goes when rows come, which is no loss.
  private val files: Vector[(ListedFile, DataFile)] = for {
    segment <- dataset.toVector.flatMap(_.segments)
    file <- segment.files if !FileNames.isPlaceholder(file)
  } yield ListedFile(segment.slice.split, file.path, file.version) -> file

  private lazy val byEntry = files.toMap
  private lazy val byContent = files.map { case (entry, file) => entry.content -> file }.toMap

  val entries: Vector[ListedFile] = files.map(_._1)

  /** A bucket has no commit to tell how old a state is. */
  val listedAt: Long = if (snapshot.isInstanceOf[BucketSnapshot]) System.currentTimeMillis() else 0

  /** By the folder that holds each. */
  lazy val editLogs: Map[String, EditLog] = logs.of(snapshot, entries.map(_.path))

  lazy val editLog: EditLog =
    EditLog(editLogs.values.toVector.flatMap(_.entries), editLogs.values.map(_.forgottenUntil).max)

  /** Whether files that are replaced are gone for good. */
  def hasNoHistory: Boolean = snapshot.commit.isEmpty

  /** The patterns of the splits that are read. */
  lazy val patterns: Seq[Glob] = for {
    loaded <- dataset.toSeq
    config <- loaded.request.flatMap(_.source.layout.config(loaded.config)).toSeq
    (split, globs) <- config.patterns if loaded.segments.exists(_.slice.split == split)
    glob <- globs
  } yield glob

  def file(entry: ListedFile): Option[DataFile] = byEntry.get(entry).orElse(byContent.get(entry.content))
}

/** Follows a dataset from the state in which it was loaded. Later states are read with the schema of the first. */
private final class DatasetWatch(spark: SparkSession, first: LoadedDataset) {
  import DatasetWatch._

  private val LoadRequest(source, options, userSchema) = first.request match {
    case Some(request) if !first.isSliced => request
    case _ => throw StreamErrors.notWholeSplit(first.snapshot.name)
  }

  private val logs = new EditLogs
  private val start = new StreamState(first.snapshot, Some(first), logs)
  private var latest = start
  private var leftCommits = Map.empty[String, Long]
  private var bucketMark: Option[String] = None
  private var listedAt: Option[Long] = None

  /**
   * The state now; the same object as before if nothing changed.
   *
   * @param known
   *   the paths that the stream has seen, which a lagging listing may lack
   */
  def poll(known: => Seq[String] = Nil): StreamState = {
    val changed = latest.snapshot match {
      case repo: RepoSnapshot =>
        val head = repo.api.head(source.selection.revision).commit
        // Just after a commit, a branch may still answer with one that it has left.
        leftCommits = leftCommits.filter { case (_, time) => System.nanoTime() - time < TrustedNanos }
        if (head == repo.commitId || leftCommits.contains(head)) None
        else {
          leftCommits += repo.commitId -> System.nanoTime()
          Some(new RepoSnapshot(repo.api, head))
        }
      case bucket: BucketSnapshot =>
        if (isQuiet(bucket)) None else ifChanged(bucket.again(known))
      case folder => ifChanged(new FolderSnapshot(new Path(folder.name), Hadoop.conf(spark)))
    }
    for (snapshot <- changed) latest = load(snapshot)
    latest
  }

  /** The state at a commit. Where there is none, or it has left the history, the latest has to do. */
  def at(commit: Option[String]): StreamState = latest.snapshot match {
    case repo: RepoSnapshot if commit.exists(_ != repo.commitId) =>
      try load(new RepoSnapshot(repo.api, repo.api.head(commit).commit))
      catch { case error: HubError if error.hubCode.contains("RevisionNotFound") => poll() }
    // A batch that is replayed may hold files that came after `load`.
    case _ => if (commit.isEmpty && listedAt.isEmpty) poll() else latest
  }

  /** The latest state, if the given one is older and its card has other features than the stream started with. */
  def afterChangeOfColumns(state: StreamState): Option[StreamState] = {
    def declared(dataset: LoadedDataset) =
      dataset.request.flatMap(_.source.layout.config(dataset.config)).flatMap(_.features)
    def hasOtherFeatures = state.dataset.flatMap(declared).exists(old => declared(first).exists(_ != old))
    if ((state ne latest) && hasOtherFeatures) Some(latest) else None
  }

  /** The state at a commit of the history, unless its card or its files were broken then. */
  def ifReadable(commit: String): Option[StreamState] = latest.snapshot match {
    case repo: RepoSnapshot if repo.commitId != commit =>
      try Some(load(new RepoSnapshot(repo.api, commit)))
      catch { case error: DataException if !error.isInstanceOf[HubError] => None }
    case _ => Some(latest)
  }

  /** The commits after this one up to the latest state, oldest first; nothing if it has left the history. */
  def commitsAfter(since: String): Option[Vector[RepoApi.Commit]] = latest.snapshot match {
    case repo: RepoSnapshot if repo.commitId == since => Some(Vector.empty)
    case repo: RepoSnapshot =>
      val (later, others) = repo.api.commits(repo.commitId).span(_.id != since)
      val commits = later.toVector.reverse
      if (others.hasNext) Some(commits) else None
    case _ => None
  }

  /** Whether the files of the latest state are still there. Those of a commit always are. */
  def stillHas(files: Seq[DataFile]): Boolean = latest.snapshot match {
    case bucket: BucketSnapshot => files.diff(bucket.again(Nil).find(files.map(_.path))).isEmpty
    case _ => true
  }

  /** Whether a file at this path would be read. */
  def follows(path: String): Boolean = (latest.patterns ++ start.patterns).exists(_.selects(path))

  /** The state now, even if the bucket says that it is unchanged. */
  def relist(): StreamState = {
    bucketMark = None
    poll(latest.entries.map(_.path))
  }

  /** A listing of several pages is spared while the bucket says that it is unchanged. That is only a hint. */
  private def isQuiet(bucket: BucketSnapshot): Boolean = listedAt.exists { time =>
    bucket.list("").size >= FilesPerPage && {
      val before = bucketMark
      bucketMark = bucket.api.changeMark()
      bucketMark.nonEmpty && bucketMark == before && System.nanoTime() - time < TrustedNanos
    }
  }

  private def ifChanged(snapshot: Snapshot): Option[Snapshot] = {
    val isFirst = listedAt.isEmpty
    listedAt = Some(System.nanoTime())
    val files = snapshot.list("")
    if (isFirst || files.toSet != latest.snapshot.list("").toSet) Some(snapshot) else None
  }

  private def load(snapshot: Snapshot): StreamState = {
    val selection = source.selection
    // Another config may become the default.
    val pinned = if (selection.namesFiles) selection else selection.copy(config = Some(first.config))
    val moved = Source(snapshot, pinned, source.split)
    try
      new StreamState(
        snapshot,
        Some(DatasetLoader.load(moved, options, userSchema, inherited = Some(first.reader.schema))),
        logs
      )
    catch { case _: NoSuchData => new StreamState(snapshot, None, logs) }
  }
}

private object DatasetWatch {
  private val FilesPerPage = 1000
  private val TrustedNanos = TimeUnit.MINUTES.toNanos(1)
}
