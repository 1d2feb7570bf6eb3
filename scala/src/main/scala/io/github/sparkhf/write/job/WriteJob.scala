package io.github.sparkhf.write.job

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.commit.Destination
import io.github.sparkhf.write.commit.GuardedCommit
import io.github.sparkhf.write.commit.WriteReport
import io.github.sparkhf.write.edit.Edit
import io.github.sparkhf.write.edit.EditPlanner
import io.github.sparkhf.write.edit.Replacement
import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.task._

/**
 * The driver's side of one planned write. `taskWriters` opens the way for uploads, and `commit` publishes them.
 *
 * @param partitionBy
 *   the columns by which each task's rows must be grouped
 * @param sample
 *   what a write of one row would change; none if the write has nothing to do
 */
final class WriteJob private (
    destination: Destination,
    private[write] val start: DatasetState,
    guard: OverwriteGuard,
    private[write] val encoding: DatasetEncoding,
    val partitionBy: Seq[String],
    sample: Option[Change]
) {
  val request: WriteRequest = start.request

  private val partitionFolders = PartitionFolders(request.schema, partitionBy, encoding.features)

  private lazy val uploader: Uploader = open(if (request.mode == WriteMode.Append) Nil else start.ownFiles)

  /** For a write that copies or edits files, and so has no need to look up the content of those that it replaces. */
  private[write] lazy val uploaderForReuse: Uploader = open(Nil)

  private def open(replaced: Seq[DataFile]): Uploader = Cancellable {
    val samplePath = sample match {
      case Some(change) => change.files.head._1
      case None => start.usualPath
    }
    destination.openChecked(samplePath, replaced, request.options, sample)
  }

  /** Whether the write has nothing to do: it was done before, or is to be ignored. */
  def isSettled: Boolean = sample.isEmpty

  /** The split in words, for Spark's plans. */
  def target: String = start.label

  def taskWriters: HuggingFaceWriterFactory =
    HuggingFaceWriterFactory(encoding, uploader, request.fileLimits, partitionFolders)

  /**
   * Publishes the files, given in the order of their rows.
   *
   * @param way
   *   how they were made, for the report
   */
  def commit(written: Seq[WrittenFile], way: Option[String] = None): Unit =
    if (isSettled) WriteReport.skipped(target)
    else if (written.nonEmpty || mattersWithoutRows) {
      val files =
        if (written.nonEmpty) written else Seq(Cancellable(Placeholder.upload(uploader, encoding, partitionBy)))
      GuardedCommit.publish(destination, start, guard)(changeFor(files)) match {
        case Some(address) => report(files, way, address)
        case None => WriteReport.skipped(target)
      }
    } else if (request.batch.isEmpty) WriteReport.withoutRows(target)

  /**
   * Publishes an overwrite that replaces only some of the split's files, and leaves the others at their paths.
   *
   * @param result
   *   all files that the split is left with, for the report
   */
  private[write] def commitInPlace(
      replacements: Seq[Replacement],
      changesColumns: Boolean,
      result: Seq[WrittenFile],
      way: String
  ): Unit = {
    val time = System.currentTimeMillis()
    lazy val placeholder = Placeholder.upload(uploaderForReuse, encoding, partitionBy)

    def editFor(state: DatasetState): Option[Change] =
      if (WriteChecks.isSettled(state)) None
      else {
        if (state.ownFiles != start.ownFiles) throw WriteErrors.changedSinceRead(target)
        val features = featuresIn(state, replacements.flatMap(_.files))
        val edit = Edit(replacements, features = if (changesColumns) Some(features) else None)
        new EditPlanner(state, destination.rules, "Overwrite", () => placeholder, time).plan(edit)
      }

    GuardedCommit.publish(destination, start, guard)(editFor) match {
      case Some(address) => report(result, Some(way), address)
      case None => WriteReport.unchanged("The overwrite", s"$target ($way)")
    }
  }

  private def report(files: Seq[WrittenFile], way: Option[String], address: String): Unit = {
    val described = way match {
      case Some(how) => s"$target ($how)"
      case None => target
    }
    WriteReport.published(described, files, address, destination.created)
  }

  /** A write without rows still makes its split. A stream's batch without rows matters only if it empties one. */
  private def mattersWithoutRows: Boolean =
    if (request.batch.isDefined) !request.keepsRows && start.own.exists(_.hasRows)
    else !onlyAddsRows(start)

  private def onlyAddsRows(state: DatasetState): Boolean = {
    val removesNothing = request.keepsRows && !state.ownFiles.exists(request.clears)
    state.ownFiles.nonEmpty && removesNothing && request.options.card.isEmpty
  }

  private def changeFor(files: Seq[WrittenFile])(state: DatasetState): Option[Change] = {
    val addsNothing = files.head.rows == 0 && onlyAddsRows(state)
    if (WriteChecks.isSettled(state) || addsNothing) None
    else {
      val features = featuresIn(state, files)
      Some(new ChangePlanner(state, destination.rules, partitionBy).plan(files, features))
    }
  }

  private def featuresIn(state: DatasetState, files: Seq[WrittenFile]): Features = {
    val written = encoding.featuresDespite(files.flatMap(_.encoded.misfits).toSet)
    SchemaPlan.featuresToPublish(state, encoding.format, written)
  }
}

object WriteJob {

  /** Reads the dataset and refuses what cannot succeed, but changes nothing. */
  def plan(request: WriteRequest, origin: RowOrigin): WriteJob = Cancellable {
    val schemaPlan = new SchemaPlan(request, origin)
    val destination = Destination(request, origin.table, origin.inputs.map(_.snapshot))
    val start = new DatasetState(destination.before, destination.stageRequest.getOrElse(request))
    val guard = new OverwriteGuard(start, origin)
    val partitionBy = partitionColumns(start)
    if (WriteChecks.isSettled(start))
      new WriteJob(destination, start, guard, schemaPlan.unbound, partitionBy, sample = None)
    else {
      guard.checkStart()
      val encoding = schemaPlan.bound(start)
      val sample =
        new ChangePlanner(start, destination.rules, partitionBy).sample(WrittenFile.Sample, encoding.features)
      new WriteJob(destination, start, guard, encoding, partitionBy, Some(sample))
    }
  }

  /** Rows that join a partitioned split follow its partitions. */
  private def partitionColumns(start: DatasetState): Seq[String] = {
    val request = start.request
    if (request.partitionBy.nonEmpty || !request.keepsRows) request.partitionBy
    else start.ownPartitionColumns
  }
}
