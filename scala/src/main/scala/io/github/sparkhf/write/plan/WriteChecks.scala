package io.github.sparkhf.write.plan

import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.errors.JsonLinesErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.types.Features

/** Refuses a write that the save mode forbids, or after which `datasets` could not load the dataset. */
private[write] object WriteChecks {

  /** Whether there is nothing to do. Fails if the write may not go ahead. */
  def isSettled(state: DatasetState): Boolean = {
    checkFolder(state)
    val request = state.request
    def hasRows = state.own.exists(_.hasRows)
    if (state.hasReceipt) true
    else if (request.mode == WriteMode.Ignore && hasRows) true
    else {
      val createsExistingSplit = request.mode == WriteMode.Create && state.ownFiles.nonEmpty
      if (request.needsEmptySplit && (hasRows || createsExistingSplit))
        throw WriteErrors.splitExists(state.label, state.ownFiles.head.path)
      checkWritable(state)
      false
    }
  }

  /** Fails if the dataset cannot take the new files, whatever the save mode. */
  def checkWritable(state: DatasetState): Unit = {
    checkSingleDefault(state)
    checkFormats(state)
    if (state.binding.nonEmpty) checkReadOptions(state)
  }

  /** Fails if files with these features would be the first that another config's pattern takes and cannot load. */
  private[plan] def checkFollowers(state: DatasetState, features: Features): Unit =
    for (split <- state.followers if split.files.nonEmpty && !state.ownFiles.exists(file => split.takes(file.path)))
      if (!SchemaPlan.agree(state.featuresOf(split), features))
        throw WriteErrors.breaksSpanningSplit(state.label, split.label)

  /** Refuses a path that names a file. A folder that already holds files may have any name. */
  private def checkFolder(state: DatasetState): Unit = {
    val snapshot = state.snapshot
    val dataDir = state.request.options.dataDir.getOrElse("")
    val path = FileNames.join(snapshot.name, dataDir)
    val isInner = path.length > KnownFile.storeOf(snapshot).length || dataDir.nonEmpty
    val looksLikeFile = isInner && DataFormat.isData(baseName(path), anyCase = true) &&
      snapshot.firstFiles(dataDir).items.isEmpty
    if (looksLikeFile || snapshot.find(state.pathsOnWayToDataDir).nonEmpty) throw WriteErrors.pathNamesFile(path)
  }

  private def checkSingleDefault(state: DatasetState): Unit =
    if (state.config.isEmpty && state.configName == Card.DefaultConfig)
      for ((name, entry) <- state.card.configs if entry.path("default").asBoolean)
        throw WriteErrors.secondDefault(name, state.snapshot.name)

  /** `datasets` reads every config in the format of the first, and every split of a config alike. */
  private def checkFormats(state: DatasetState): Unit = {
    def foreign(split: ExistingSplit) = split.files.find(!state.format.includes(_))
    val changesFormat = state.own.flatMap(foreign).isDefined
    val elsewhere = (if (changesFormat) state.configs else state.configs.take(1)).filter(_.name != state.configName)
    val inConfig = if (changesFormat || state.configs.head.name == state.configName) state.siblings else Nil
    val affected = state.binding ++ inConfig ++ elsewhere.flatMap(state.sampleOf)
    for (split <- affected if !state.isAlsoReplaced(split); file <- foreign(split)) {
      val fitting = FileFormat.of(file).map(_.extension)
      throw WriteErrors.mixedFormats(state.label, state.format.label, split.label, file.path, fitting)
    }
  }

  /** The options that the card gives the config would hold for the new files too. */
  private def checkReadOptions(state: DatasetState): Unit = for (config <- state.config) {
    for (key <- config.hidingOptions) throw WriteErrors.hiddenByCard(state.label, key)
    if (state.format == FileFormat.JsonLines)
      for ((key, value) <- config.options if !value.isNull) {
        val isOtherEncoding = key == "encoding" && !value.asText.matches("(?i)utf[-_]?8(-sig)?")
        if (key == "field" || isOtherEncoding) throw JsonLinesErrors.otherLayout(state.label, key)
      }
  }
}
