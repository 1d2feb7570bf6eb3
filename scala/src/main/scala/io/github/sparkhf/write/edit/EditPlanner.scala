package io.github.sparkhf.write.edit

import scala.collection.mutable

import io.github.sparkhf.common.Background
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.EditErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.EditLog
import io.github.sparkhf.store.EditedFiles
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.task.WrittenFile

/**
 * Works out what an edit does to a dataset as it is now. Appended files are planned as any append is, and the
 * replacements then on the result.
 *
 * @param placeholder
 *   gives a file without rows, with the features that the edit leaves
 * @param time
 *   of the edit, which must be the same in each of its plans
 */
private[write] final class EditPlanner(
    state: DatasetState,
    rules: StoreRules,
    operation: String,
    placeholder: () => WrittenFile,
    time: Long
) {
  import EditPlanner._

  /** Nothing if the edit changes nothing. Fails if another write has made it wrong. */
  def plan(asked: Edit): Option[Change] = {
    val edit: Edit = asked.copy(
      replacements = asked.replacements.map(one => one.copy(files = one.files.filter(_.rows > 0))),
      appended = asked.appended.filter(_.rows > 0),
      features = asked.features.filterNot(isStored)
    )
    check(edit)
    val replacements = edit.replacements.filterNot(one => edit.features.isEmpty && changesNothing(one))
    val isIdle = replacements.isEmpty && edit.appended.isEmpty && edit.features.isEmpty
    val change = changeFor(edit.copy(replacements = replacements))
    // An overwrite with a write_id must not run again, whatever it found to change.
    val needsReceipt = state.request.overwrites && change.receipt.nonEmpty
    if (isIdle && change.cards.isEmpty && !needsReceipt) None else Some(change)
  }

  private def changeFor(edit: Edit): Change = {
    // A stream takes the files of an append for new rows, and the appended files of an edit may hold moved ones.
    val tagging = if (edit.replacements.isEmpty) rules else rules.withoutAppendTag
    if (edit.appended.isEmpty) replace(state, edit, tagging)
    else {
      val planner = new ChangePlanner(state, tagging, state.ownPartitionColumns)
      val append = planner.plan(edit.appended, edit.features.getOrElse(state.ownFeatures))
      val appended = new DatasetState(new PendingSnapshot(state.snapshot, append, edit.appended), state.request)
      append.andThen(replace(appended, edit, tagging))
    }
  }

  private def replace(base: DatasetState, edit: Edit, tagging: StoreRules): Change = {
    val replacements = withPlaceholders(base, edit)
    val listed = mutable.Map.empty[String, Set[String]]
    def pathsIn(folder: String) = listed.getOrElseUpdate(folder, base.snapshot.list(folder).map(_.path).toSet)
    val paths = new EditedPaths(pathsIn, state.format, tagging.tag().map(_.text), partitionAfter(edit, _))
    val placed = replacements.map(paths.place)
    val files = placed.flatMap(_.files).map { case (path, file) => path -> file.stored }
    val features = () => edit.features.getOrElse(state.ownFeatures)
    val deletes = replacements.flatMap(_.old).map(_.path).diff(files.map(_._1))
    val receipt = state.request.receipt.map(done => done.path -> done.text)
    val withoutCard = Change(title(edit), files, deletes, Nil, receipt, editLog(edit))
    val after = new PendingSnapshot(base.snapshot, withoutCard, placed.flatMap(_.files).map(_._2))
    withoutCard.copy(cards = new EditedCard(base, after, rules, placed, features(), edit.features.isDefined).texts)
  }

  private def check(edit: Edit): Unit = {
    val old = edit.replacements.flatMap(_.old)
    require(old.distinct.size == old.size, "An edit replaces a file twice.")
    val present = state.configFiles.map(file => file.path -> file.version).toSet
    for (file <- old if !present(file.path -> file.version)) throw EditErrors.fileChanged(state.label, file.path)
    for (joined <- edit.replacements.map(_.old) if joined.size > 1 && joined.map(joinKey(state, _)).distinct.size > 1)
      throw EditErrors.joinsUnlikeFiles(state.label, joined.map(_.path))
    if (edit.features.isDefined) {
      val replaced = old.map(_.path).toSet
      for (file <- state.configFiles if !replaced(file.path) && !FileNames.isPlaceholder(file))
        throw EditErrors.appendedInOldSchema(state.label, file.path)
      checkSchemaIsOwn(state)
    }
  }

  private def isStored(features: Features): Boolean =
    fieldNames(features) == fieldNames(state.ownFeatures) && SchemaPlan.agree(features, state.ownFeatures)

  private def changesNothing(replacement: Replacement): Boolean =
    replacement.old.size == replacement.files.size && replacement.old.zip(replacement.files).forall {
      case (old, file) =>
        file.stored.hashes.exists(hash => hash == old.version || old.xetHash.contains(hash))
    }

  /** A split that has no rows left keeps its schema in a file without rows, and a new schema needs a new such file. */
  private def withPlaceholders(base: DatasetState, edit: Edit): Seq[Replacement] = {
    val present = base.configFiles.map(_.path).toSet
    // The append may have taken a placeholder away.
    val asked = edit.replacements.filter(_.old.forall(file => present(file.path)))
    val replaced = asked.flatMap(_.old).map(_.path).toSet
    val outdated = base.configFiles.filter { file =>
      edit.features.isDefined && FileNames.isPlaceholder(file) && !replaced(file.path)
    }
    var replacements = asked.toVector ++ outdated.map(file => Replacement(Seq(file), Nil))
    var deleted = replacements.filter(_.files.isEmpty).flatMap(_.old).map(_.path).toSet
    // The smallest first, since its placeholder also serves the splits that span it.
    for (split <- base.splits.filter(split => deleted.exists(split.holds)).sortBy(_.files.size))
      if (split.files.forall(file => deleted(file.path))) {
        val index = replacements.indexWhere(_.old.exists(_.path == split.files.head.path))
        replacements = replacements.updated(index, replacements(index).copy(files = Seq(placeholder())))
        deleted --= replacements(index).old.map(_.path)
      }
    replacements
  }

  /** The folders of a sealed file's rows, unless a column that they name is gone or spells its values differently. */
  private def partitionAfter(edit: Edit, file: DataFile): Option[String] = edit.features match {
    case None => Partitions.sealedFolders(file)
    case Some(features) =>
      def keepsValues(column: String): Boolean = {
        val before = state.ownFeatures.get(column).flatMap(FeatureTypes.dtypeOf)
        val after = features.get(edit.renamed.getOrElse(column, column)).flatMap(FeatureTypes.dtypeOf)
        after.isDefined && (before == after || Seq(before, after).forall(_.exists(isInteger)))
      }
      if (!Partitions.columns(file).forall(keepsValues)) None
      else Partitions.sealedFolders(file).map(Partitions.withColumnsRenamed(_, edit.renamed))
  }

  private def editLog(edit: Edit): Option[(String, String)] =
    if (edit.replacements.isEmpty) None
    else {
      val edits = Background.driver.map(edit.replacements) { one =>
        // A file without successors is logged too, but nothing depends on how many rows it had.
        def rowsOf(file: DataFile) = if (one.files.isEmpty) 0L else Footers.size(state.snapshot, file).rows
        val oldRows = if (one.oldRows.nonEmpty) one.oldRows else one.old.map(rowsOf)
        EditedFiles(one.old.zip(oldRows), one.files.map(file => file.stored -> file.rows), one.deletedRows)
      }
      Some(EditLog.after(state.snapshot, edits, edit.keepsRows, time))
    }

  private def title(edit: Edit): String = {
    val split = DatasetState.label(state.configName, state.request.options.split)
    val ownPaths = state.ownFiles.map(_.path).toSet
    val reachesOtherSplits =
      edit.features.isDefined || edit.replacements.exists(_.old.exists(file => !ownPaths(file.path)))
    val place = if (reachesOtherSplits) s"config '${state.configName}'" else split
    s"$operation on $place"
  }
}

private[write] object EditPlanner {

  /** Why the files of the split's config cannot be edited, if they cannot. */
  def obstacle(state: DatasetState): Option[HuggingFaceException] =
    state.configFiles.find(!state.format.canReplace(_)) match {
      case Some(file) => Some(EditErrors.otherFormat(state.label, file.path))
      case None =>
        state.config.flatMap(_.hidingOptions.headOption).map(EditErrors.hiddenByCard(state.label, _))
    }

  /** Fails if new features would leave another config with files of two schemas. */
  def checkSchemaIsOwn(state: DatasetState): Unit = {
    val paths = state.configFiles.map(_.path).toSet
    val sharing = state.splits.filter(split => paths.exists(split.holds)).map(_.config.name).toSet
    for (split <- state.splits if sharing(split.config.name) && !split.files.forall(file => paths(file.path)))
      throw EditErrors.sharedSchema(state.label, split.label)
  }

  def joinKey(state: DatasetState, file: DataFile): JoinKey =
    JoinKey(Partitions.sealedFolders(file), state.splits.filter(_.holds(file.path)).map(_.label))

  /** The names of the columns and of all fields within them, in order. */
  private def fieldNames(feature: Feature): Seq[String] = feature match {
    case Features(fields) => fields.flatMap { case (name, field) => name +: fieldNames(field) }
    case list: Feature.ListOf => fieldNames(list.element)
    case _ => Nil
  }

  private def isInteger(dtype: DType): Boolean = dtype.isInstanceOf[DType.Whole]
}
