package io.github.sparkhf.write

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.commit.Destination
import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.task._

/**
 * The driver's side of one write. Making it reads the dataset and refuses what cannot succeed, but changes nothing;
 * `taskWriters` opens the way for uploads, and `commit` publishes them.
 *
 * @param inputs
 *   the datasets that the rows come from
 * @param table
 *   the dataset as a statement of the catalog has just seen it. The rows may come from it
 */
final class WriteJob(val request: WriteRequest, inputs: Seq[LoadedDataset] = Nil, table: Option[Snapshot] = None) {
  private val options = request.options
  private val ownEncoding = SchemaPlan.unbound(request)
  private val destination = Destination(request, table)
  private val start = new DatasetState(destination.before, request)

  /** Whether the write has nothing to do: it was done before, or is to be ignored. */
  val isSettled: Boolean = start.isSettled

  if (!isSettled && !request.keepsRows && unseen.nonEmpty) throw overtaken

  private val encoding = if (isSettled) ownEncoding else SchemaPlan.bound(start, ownEncoding)

  /**
   * The columns by which each task's rows must be grouped. Rows that join a partitioned split follow its partitions.
   */
  val partitionBy: Seq[String] =
    if (request.partitionBy.nonEmpty || !request.keepsRows) request.partitionBy
    else Partitions.commonColumns(start.ownFiles, request.schema.names.toSeq)

  private val partitionFolders = PartitionFolders(request.schema, partitionBy, encoding.features)

  private val samplePath =
    if (isSettled) FileNames.join(start.folder, FileNames.shard(options.split, 0, 1, Nil))
    else planner(start).checkPlacement(WrittenFile(StoredObject(0, None, None), 1, Encoded(0), ""))

  private lazy val uploader: Uploader =
    destination.open(samplePath, if (request.mode == WriteMode.Append) Nil else start.ownFiles)

  /** For plans. */
  def target: String = start.label

  def taskWriters: HuggingFaceWriterFactory =
    HuggingFaceWriterFactory(
      encoding,
      uploader,
      FileLimits(options.maxBytesPerFile, options.maxRowsPerFile),
      partitionFolders
    )

  /** Publishes the files, given in the order of their rows. */
  def commit(written: Seq[WrittenFile]): Unit = {
    // A write without rows still makes its split. A stream's batch without rows matters only if it empties one.
    val mattersIfEmpty =
      if (request.batch.isDefined) !request.keepsRows && start.own.exists(_.hasRows)
      else !request.keepsRows || start.ownFiles.isEmpty || start.ownFiles.exists(request.clears)
    if (!isSettled && (written.nonEmpty || mattersIfEmpty)) {
      val files = if (written.nonEmpty) written else Seq(placeholder())
      destination.publish(files.map(_.stored), plan(files))
    }
  }

  private def plan(files: Seq[WrittenFile])(snapshot: Snapshot): Option[Change] = {
    val state = if (snapshot eq start.snapshot) start else new DatasetState(snapshot, request)
    val addsNothing =
      request.keepsRows && files.head.rows == 0 && state.ownFiles.nonEmpty && !state.ownFiles.exists(request.clears)
    if (state.isSettled || addsNothing) None
    else {
      val written = encoding.featuresDespite(files.flatMap(_.encoded.misfits).toSet)
      if (state.boundFeatures.exists(!SchemaPlan.agree(_, written)))
        throw new HuggingFaceException(
          s"Another writer changed the schema of the ${state.label} during this write. Nothing was written; run it again."
        )
      if (rewritesItsInput && state.ownFiles != start.ownFiles) throw overtaken
      val change = planner(state).plan(files, state.boundFeatures.getOrElse(written))
      if ((change.deletes ++ change.files.map(_._1)).exists(unseen)) throw overtaken
      Some(change)
    }
  }

  private def rewritesItsInput: Boolean = request.mode != WriteMode.Append && table.nonEmpty || rewritten.nonEmpty

  /** The inputs that read files which this write replaces. */
  private lazy val rewritten: Seq[LoadedDataset] = inputs.filter { input =>
    request.mode != WriteMode.Append && input.snapshot.name == start.snapshot.name &&
    input.segments.exists(_.files.intersect(start.ownFiles).nonEmpty)
  }

  /** The split's files that are newer than an input. To load another revision is to ask for their loss. */
  private lazy val unseen: Set[String] = rewritten.flatMap { input =>
    val loadedBranch = input.request.map(_.source.selection.revision.getOrElse(RepoApi.DefaultBranch))
    val mayDiffer = input.snapshot.commit.isEmpty || input.snapshot.commit != start.snapshot.commit
    if (!mayDiffer || !loadedBranch.contains(options.revision.getOrElse(RepoApi.DefaultBranch))) Nil
    else start.ownFiles.diff(new DatasetState(input.snapshot, request).ownFiles).map(_.path)
  }.toSet

  private def overtaken = new HuggingFaceException(
    s"Another write changed the ${start.label} while this job was rewriting it, and those rows would be lost. " +
      "Nothing was written; load it and run the job again."
  )

  private def planner(state: DatasetState) = new ChangePlanner(state, destination.rules, partitionBy)

  /** A split without rows keeps its schema and its partitioning in a file without rows. */
  private def placeholder(): WrittenFile = {
    val upload = uploader.start(new Traffic)
    try {
      val encoded = encoding.open(upload).finish()
      WrittenFile(upload.finish(), 0, encoded, Partitions.folders(partitionBy.map(_ -> None)))
    } finally upload.close()
  }
}
