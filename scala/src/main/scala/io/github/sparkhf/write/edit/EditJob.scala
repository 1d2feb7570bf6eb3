package io.github.sparkhf.write.edit

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.errors.EditErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.commit.Destination
import io.github.sparkhf.write.commit.GuardedCommit
import io.github.sparkhf.write.commit.WriteReport
import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.route.Route
import io.github.sparkhf.write.task._

/**
 * The driver's side of a change in place. Tasks rewrite some of the files that were read, and `commit` publishes the
 * result. Other writers may get ahead of it, as long as they leave those files and the schema alone.
 */
final class EditJob private (destination: Destination, start: DatasetState, read: LoadedDataset, operation: String) {
  private val request = start.request
  private val origin = RowOrigin(None)
  private val filesRead: Seq[DataFile] = read.segments.head.files

  /** Whether a run with this `write_id` has landed. */
  val isSettled: Boolean = start.hasReceipt

  /** The split in words. */
  def target: String = start.label

  /** Those with rows of the split that was read, in order. */
  def files: Seq[DataFile] = filesRead.filterNot(FileNames.isPlaceholder)

  /** The same for each split of the config. */
  def splits: Seq[(String, Seq[DataFile])] = start.splits.filter(_.config.name == start.configName).map { split =>
    split.name -> (if (start.own.contains(split)) files else split.files.filterNot(FileNames.isPlaceholder))
  }

  /** The columns by which each task's appended rows must be grouped. */
  def partitionBy: Seq[String] = start.ownPartitionColumns

  def joinKey(file: DataFile): JoinKey = EditPlanner.joinKey(start, file)

  def features: Features = encoding.features

  /** For rows as they were read. A value that a stored feature does not allow fails its task. */
  lazy val encoding: DatasetEncoding = Cancellable(new SchemaPlan(request, origin).bound(start))

  /** For rows with new features. Fails if the config cannot change its features alone. */
  def encodingFor(newFeatures: Features, schema: StructType): DatasetEncoding = {
    SchemaPlan.checkShape(schema, "The table")
    Cancellable(EditPlanner.checkSchemaIsOwn(start))
    SchemaPlan.newEncoding(start.format, schema, newFeatures, newFeatures.names.toSet, Set.empty, request.options)
  }

  /** Fails if the query's values would come to mean something else here, as the numbers of other labels would. */
  def checkValuesOf(query: WriteQuery): Unit =
    Cancellable(new SchemaPlan(request, RowOrigin(Some(query), Some(read.snapshot))).bound(start))

  /** Fails if the token may not write. */
  lazy val uploader: Uploader = Cancellable(destination.openChecked(filesRead.head.path, Nil, request.options, None))

  /** For appended rows. */
  def taskWriters: HuggingFaceWriterFactory = {
    val folders = PartitionFolders(request.schema, partitionBy, features)
    HuggingFaceWriterFactory(encoding, uploader, request.fileLimits, folders)
  }

  /**
   * Publishes the edit as one commit, and tells whether there was anything to publish.
   *
   * @param onNewFiles
   *   is shown the split's files that the read did not see, before each attempt that finds some. It throws if the edit
   *   would be wrong beside them
   */
  def commit(edit: Edit, onNewFiles: (Snapshot, Seq[DataFile]) => Unit = (_, _) => ()): Boolean = {
    val asksForChange = edit.replacements.nonEmpty || edit.appended.nonEmpty || edit.features.nonEmpty ||
      request.options.card.nonEmpty
    val address = if (asksForChange && !isSettled) publish(edit, onNewFiles) else None
    address match {
      case Some(page) =>
        val written = edit.replacements.flatMap(_.files) ++ edit.appended
        WriteReport.edited(operation, changedBy(edit), edit.replacements.map(_.old.size).sum, written, page)
      case None if isSettled => WriteReport.skipped(target)
      case None => WriteReport.unchanged(operation, target)
    }
    address.isDefined
  }

  /** The splits in words. A change of columns and a compaction also reach others than the one that was read. */
  private def changedBy(edit: Edit): String = {
    val replaced = edit.replacements.flatMap(_.old).map(_.path).toSet
    val changed = for ((name, files) <- splits if files.exists(file => replaced(file.path))) yield name
    if (changed.isEmpty) target
    else s"${Route.label(changed.map(Route(start.configName, _)))} of ${start.snapshot.name}"
  }

  private def publish(edit: Edit, onNewFiles: (Snapshot, Seq[DataFile]) => Unit): Option[String] = {
    val guard = new OverwriteGuard(start, origin)
    val opened = uploader
    val time = System.currentTimeMillis()
    def encodingAfter = edit.features match {
      case Some(newFeatures) => encodingFor(newFeatures, FeatureTypes.schemaOf(newFeatures))
      case None => encoding
    }
    lazy val placeholder = Placeholder.upload(opened, encodingAfter, Nil)
    val seen = filesRead.map(file => file.path -> file.version).toSet

    GuardedCommit.publish(destination, start, guard) { now =>
      if (now.hasReceipt) None
      else {
        checkSchemaIsAsRead(now)
        val planned = new EditPlanner(now, destination.rules, operation, () => placeholder, time).plan(edit)
        val unseen = now.ownFiles.filterNot(file => seen(file.path -> file.version) || FileNames.isPlaceholder(file))
        if (planned.nonEmpty && unseen.nonEmpty) onNewFiles(now.snapshot, unseen)
        planned
      }
    }
  }

  /** Without features in the card, the first file gives the schema. */
  private def checkSchemaIsAsRead(now: DatasetState): Unit = {
    if (now.ownFiles.isEmpty) throw EditErrors.conflict(target, "another write has removed it")
    if (now.format != start.format || EditPlanner.obstacle(now).isDefined) throw WriteErrors.schemaChanged(target)
    val isSameSource = now.config.flatMap(_.features) == declaredWhenRead &&
      (declaredWhenRead.isDefined || now.ownFiles.head == filesRead.head)
    val asRead = declaredWhenRead.getOrElse(FeatureTypes.featuresOf(read.reader.schema))
    if (!isSameSource && !SchemaPlan.agree(now.ownFeatures, asRead)) throw WriteErrors.schemaChanged(target)
  }

  private lazy val declaredWhenRead: Option[Features] =
    read.request.flatMap(_.source.layout.config(read.config)).flatMap(_.features)
}

object EditJob {

  /**
   * Refuses what cannot be edited, and changes nothing.
   *
   * @param options
   *   name the dataset, config and split that were read
   * @param operation
   *   such as `DELETE`, for the commit's title and the report
   */
  def plan(options: WriteOptions, read: LoadedDataset, operation: String): EditJob = Cancellable {
    val request = WriteRequest(options, read.schema, WriteMode.Append)
    val readsDefaultBranch = read.request.exists(_.source.selection.revision.isEmpty)
    val destination = Destination(request, if (readsDefaultBranch) Some(read.snapshot) else None)
    val start = new DatasetState(destination.before, destination.stageRequest.getOrElse(request))
    if (read.request.isEmpty) throw EditErrors.onlyTheHubsCopy(start.label)
    EditPlanner.obstacle(start).foreach(throw _)
    if (start.format == FileFormat.JsonLines) WriteChecks.checkWritable(start)
    if (!readsJustSplit(read, start)) throw EditErrors.notOneWholeSplit(start.label)
    new EditJob(destination, start, read, operation)
  }

  private def readsJustSplit(read: LoadedDataset, state: DatasetState): Boolean = {
    val isWhole = !read.isSliced && read.filter == Condition.Always && read.schema.size == read.reader.schema.size
    val choosesFiles = read.request.exists(_.source.selection.namesFiles)
    val isSameSplit = read.segments.map(_.slice.split) == Seq(state.request.options.split) &&
      (if (choosesFiles) read.segments.head.files.toSet == state.ownFiles.toSet else read.config == state.configName)
    isWhole && isSameSplit
  }
}
