package io.github.sparkhf.write.plan

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout.EmptySplitsKey
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureYaml
import io.github.sparkhf.types.Features

/**
 * The card after a write. Only the keys of the option `card` change, and what must in `configs` and `dataset_info`.
 *
 * @param features
 *   the written config's; none if no rows are written
 * @param count
 *   gives the size of each split of a config, if the card can state them
 * @param newFeatures
 *   for the configs whose columns change
 */
private[write] final class CardUpdate(
    state: DatasetState,
    planned: Seq[PlannedConfig],
    features: Option[Features],
    count: PlannedConfig => Option[Map[String, Size]],
    newFeatures: Map[String, Features] = Map.empty
) {
  private val card = state.card
  private val plannedByName = planned.map(config => config.name -> config).toMap
  private val keepsFeatures = state.binding.nonEmpty && state.config.exists(_.features.isDefined)

  /** The configs whose counts change, with those counts where they are known. No other config gains any. */
  private val sizes: Map[String, Option[Map[String, Size]]] = planned.collect {
    case config if isWritten(config.name) || config.changesRows && isDescribed(config.name) =>
      val isFiltered =
        !isWritten(config.name) && state.layout.config(config.name).exists(_.hidingOptions.nonEmpty)
      val canCount = !isFiltered && config.splits.nonEmpty
      config.name -> (if (canCount) count(config) else None)
  }.toMap

  /** The files whose text changes. */
  def texts: Seq[(String, String)] = {
    val entries = configs
    val ownKeys = Seq("configs" -> (if (entries.size == 0) None else Some(entries)), "dataset_info" -> infos)
    card.textsWith(state.request.options.card ++ ownKeys) ++ legacyInfos.map(Card.LegacyInfos -> _)
  }

  private def isWritten(config: String): Boolean = config == state.configName && features.isDefined

  private def isDescribed(config: String): Boolean =
    card.infos.contains(config) || card.describedFeatures(config).isDefined

  private def featuresOf(config: String): Option[Features] =
    writtenFeatures(config).orElse(card.describedFeatures(config))

  private def writtenFeatures(config: String): Option[Features] =
    if (isWritten(config)) features else newFeatures.get(config)

  private def configs: JsonNode = {
    val present = card.data.field("configs").toVector.flatMap(_.items)
    def nameOf(entry: JsonNode) = entry.path("config_name").asText
    val created = planned.map(_.name).diff(present.map(nameOf)).map(name => Json.obj("config_name" -> name))
    Json.array((present ++ created).flatMap { entry =>
      plannedByName.get(nameOf(entry)) match {
        case None => Some(entry)
        case Some(config) => if (config.splits.isEmpty) None else Some(configEntry(config, entry))
      }
    })
  }

  private def configEntry(config: PlannedConfig, before: JsonNode): JsonNode = {
    val entry = before.deepCopy[ObjectNode]()
    val patternsBefore = state.splits.filter(_.config.name == config.name).map(split => split.name -> split.patterns)
    val hiddenBefore = entry.path(EmptySplitsKey).items.map(_.path("split").asText)
    val isSame = entry.has("data_files") && hiddenBefore == config.hidden.map(_.name) &&
      patternsBefore == (config.loadable ++ config.hidden).map(split => split.name -> split.patterns)
    if (!isSame) {
      // The patterns start at the root.
      entry.remove("data_dir")
      entry.set[JsonNode]("data_files", dataFiles(config.loadable))
      if (config.hidden.isEmpty) entry.remove(EmptySplitsKey)
      else entry.set[JsonNode](EmptySplitsKey, dataFiles(config.hidden))
    }
    if (isWritten(config.name)) staleOptions.foreach(entry.remove(_: String))
    val losesInfo = sizes.get(config.name).contains(None)
    val hasNewFeatures = newFeatures.contains(config.name)
    val needsFeatures =
      if (entry.has("features")) hasNewFeatures || isWritten(config.name) && !keepsFeatures
      else losesInfo || hasNewFeatures && !sizes.contains(config.name)
    for (known <- featuresOf(config.name) if needsFeatures) entry.set[JsonNode]("features", FeatureYaml.write(known))
    entry
  }

  /** The written config's keys that concerned only the files which are replaced. */
  private def staleOptions: Seq[String] =
    if (state.binding.nonEmpty) Nil
    else if (state.ownFiles.forall(FileNames.isParquet)) state.config.toSeq.flatMap(_.hidingOptions)
    else state.config.toSeq.flatMap(_.options.keys).diff(Seq("description", "version", "features"))

  private def dataFiles(splits: Seq[PlannedSplit]): JsonNode = Json.array(splits.map { split =>
    val paths = split.patterns.map(_.pattern)
    Json.obj("split" -> split.name, "path" -> (if (paths.size == 1) paths.head else paths))
  })

  private def infos: Option[JsonNode] = {
    val present = card.data.field("dataset_info").toVector.flatMap(_.itemsOrSelf)
    def nameOf(info: JsonNode) = info.text("config_name").getOrElse(Card.DefaultConfig)
    val name = if (state.configName == Card.DefaultConfig) None else Some(state.configName)
    val isNew = isWritten(state.configName) && !card.infos.contains(state.configName)
    val created = if (isNew) Some(Json.obj("config_name" -> name)) else None
    val all = (present ++ created).flatMap { info =>
      sizes.get(nameOf(info)) match {
        case None => Some(info)
        case Some(known) => known.map(infoEntry(nameOf(info), info, _))
      }
    }
    def named(info: JsonNode) =
      if (info.has("config_name")) info else Json.obj(("config_name" -> nameOf(info)) +: info.entries: _*)
    if (all.isEmpty) None
    else if (all.size == 1 && !card.data.path("dataset_info").isArray) all.headOption
    else Some(Json.array(all.map(named)))
  }

  private def infoEntry(config: String, before: JsonNode, known: Map[String, Size]): JsonNode = {
    val entry = if (before.isObject) before.deepCopy[ObjectNode]() else Json.obj()
    for (written <- writtenFeatures(config)) {
      val isCurrent = entry.has("features") && card.describedFeatures(config).contains(written)
      if (!isCurrent) entry.set[JsonNode]("features", FeatureYaml.write(written))
    }
    withSizes(entry, config, known, Json.array(_))
  }

  /** A sole entry describes the config `default`, whatever its name. */
  private def legacyInfos: Option[String] = card.legacyInfos.flatMap { text =>
    val all = Json.parse(text)
    def byName(splits: Seq[JsonNode]) = Json.obj(splits.map(split => split.path("name").asText -> split): _*)
    for ((config, known) <- sizes)
      (if (all.size == 1 && config == Card.DefaultConfig) all.items.head else all.path(config)) match {
        case info: ObjectNode =>
          for (written <- writtenFeatures(config)) info.set[JsonNode]("features", FeatureJson.write(written))
          Seq("splits", "download_size", "dataset_size").foreach(info.remove(_: String))
          known.foreach(withSizes(info, config, _, byName))
        case _ =>
      }
    val updated = all.toPrettyString + "\n"
    if (Json.parse(updated) == Json.parse(text)) None else Some(updated)
  }

  private def withSizes(
      info: ObjectNode,
      config: String,
      known: Map[String, Size],
      list: Seq[JsonNode] => JsonNode
  ): ObjectNode = {
    val listed = plannedByName(config).loadable.map(split => split.name -> known(split.name))
    val splits = listed.map { case (name, size) =>
      Json.obj("name" -> name, "num_bytes" -> size.memoryBytes, "num_examples" -> size.rows)
    }
    Seq("download_checksums", "size_in_bytes").foreach(info.remove(_: String))
    info.set[JsonNode]("splits", list(splits))
    info.put("download_size", listed.map(_._2.fileBytes).sum).put("dataset_size", listed.map(_._2.memoryBytes).sum)
  }
}
