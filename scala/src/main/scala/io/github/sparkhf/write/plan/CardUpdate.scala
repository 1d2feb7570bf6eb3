package io.github.sparkhf.write.plan

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout.EmptySplitsKey
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureYaml
import io.github.sparkhf.types.Features

/**
 * The card after a write. Only `configs` and `dataset_info` change, and in them only what must.
 *
 * @param sizes
 *   of the written config's splits. Without them it gets no `dataset_info`: half of one breaks `datasets`.
 */
private[plan] final class CardUpdate(
    state: DatasetState,
    arrangement: FilePlacement,
    isEmpty: Boolean,
    features: Features,
    sizes: Option[Map[String, Size]]
) {
  private val card = state.card
  private val split = state.request.options.split
  private val keepsFeatures = state.binding.nonEmpty && state.config.exists(_.features.isDefined)

  private final class Listed(val name: String, val patterns: Seq[Glob], val isEmpty: Boolean)

  /** The files whose text changes. */
  def texts: Seq[(String, String)] = {
    val keys = Seq("configs" -> Some(configs), "dataset_info" -> infos).filter { case (key, value) =>
      value.map(_.toString) != card.data.field(key).map(_.toString)
    }
    val (standalone, inReadme) = keys.partition(key => card.standaloneYaml.exists(Card.parseYaml(_).has(key._1)))
    // Taking the key out of the standalone file would let the README's own show through.
    val shadowing = standalone.map { case (key, value) => key -> value.orElse(Some(Json.array(Nil))) }
    Seq(
      Some(inReadme).filter(_.nonEmpty).map(Card.Readme -> Card.withKeys(card.readme.getOrElse(""), _)),
      card.standaloneYaml.filter(_ => standalone.nonEmpty).map(Card.StandaloneYaml -> Card.yamlWithKeys(_, shadowing)),
      legacyInfos.map(Card.LegacyInfos -> _)
    ).flatten
  }

  private def configs: JsonNode = {
    val changed = (arrangement.pinned.keys.map(_.config.name).toSeq :+ state.configName).distinct
    val present = card.data.field("configs").toVector.flatMap(_.items)
    def nameOf(entry: JsonNode) = entry.path("config_name").asText
    val all = present ++ changed.diff(present.map(nameOf)).map(name => Json.obj("config_name" -> name))
    Json.array(all.map(entry => if (changed.contains(nameOf(entry))) config(nameOf(entry), entry) else entry))
  }

  private def config(name: String, before: JsonNode): JsonNode = {
    val entry = before.deepCopy[ObjectNode]()
    val (empty, loadable) = splitsOf(name)
    val existing = state.splits.filter(_.config.name == name)
    val emptyBefore = entry.path(EmptySplitsKey).items.map(_.path("split").asText)
    val isSame = entry.has("data_files") && emptyBefore == empty.map(_.name) &&
      existing.map(split => split.name -> split.patterns) == (loadable ++ empty).map(split =>
        split.name -> split.patterns
      )
    if (!isSame) {
      // The patterns start at the root.
      entry.remove("data_dir")
      entry.set[JsonNode]("data_files", dataFiles(loadable))
      if (empty.isEmpty) entry.remove(EmptySplitsKey) else entry.set[JsonNode](EmptySplitsKey, dataFiles(empty))
    }
    if (name == state.configName) {
      val staleOptions =
        if (state.binding.nonEmpty) Nil
        else if (state.ownFiles.forall(FileNames.isParquet)) DatasetState.RowOptions
        else state.config.toSeq.flatMap(_.options.keys).diff(Seq("description", "version", "features"))
      staleOptions.foreach(entry.remove(_: String))
      val needsFeatures = if (entry.has("features")) !keepsFeatures else sizes.isEmpty
      if (needsFeatures) entry.set[JsonNode]("features", FeatureYaml.write(features))
    }
    entry
  }

  /** The config's splits that `datasets` must not see, and those that it must. */
  private def splitsOf(config: String): (Seq[Listed], Seq[Listed]) = {
    val written = new Listed(split, arrangement.patterns, isEmpty)
    val existing = state.splits.filter(_.config.name == config).map { other =>
      if (state.own.contains(other)) written
      else
        new Listed(
          other.name,
          arrangement.pinned.getOrElse(other, other.patterns),
          other.files.nonEmpty && !other.hasRows
        )
    }
    val all = (if (config == state.configName && state.own.isEmpty) existing :+ written else existing)
      .filter(_.patterns.nonEmpty)
    if (all.forall(_.isEmpty)) (Nil, all) else all.partition(_.isEmpty)
  }

  private def dataFiles(splits: Seq[Listed]): JsonNode = Json.array(splits.map { split =>
    val paths = split.patterns.map(_.pattern)
    Json.obj("split" -> split.name, "path" -> (if (paths.size == 1) paths.head else paths))
  })

  private def infos: Option[JsonNode] = {
    val present = card.data.field("dataset_info").toVector.flatMap(_.itemsOrSelf)
    def nameOf(info: JsonNode) = info.text("config_name").getOrElse(Card.DefaultConfig)
    val before = card.infos.get(state.configName)
    val own = sizes.map { known =>
      val named = Json.obj("config_name" -> Some(state.configName).filter(_ != Card.DefaultConfig))
      val entry = before.filter(_.isObject).fold(named)(_.deepCopy[ObjectNode]())
      val isCurrent = entry.has("features") && card.describedFeatures(state.configName).contains(features)
      if (!isCurrent) entry.set[JsonNode]("features", FeatureYaml.write(features))
      withSizes(entry, known, Json.array(_))
    }
    val all =
      if (before.isEmpty) present ++ own
      else present.flatMap(info => if (nameOf(info) == state.configName) own else Some(info))
    if (all.isEmpty) None
    else if (all.size == 1 && !card.data.path("dataset_info").isArray) all.headOption
    else
      Some(
        Json.array(
          all.map(info =>
            if (info.has("config_name")) info else Json.obj(("config_name" -> nameOf(info)) +: info.entries: _*)
          )
        )
      )
  }

  /** A sole entry describes the config `default`, whatever its name. */
  private def legacyInfos: Option[String] = card.legacyInfos.flatMap { text =>
    val all = Json.parse(text)
    val entry =
      if (all.size == 1 && state.configName == Card.DefaultConfig) all.items.head else all.path(state.configName)
    Some(entry)
      .collect { case info: ObjectNode =>
        info.set[JsonNode]("features", FeatureJson.write(features))
        Seq("splits", "download_size", "dataset_size").foreach(info.remove(_: String))
        sizes.foreach(
          withSizes(info, _, splits => Json.obj(splits.map(split => split.path("name").asText -> split): _*))
        )
        all.toPrettyString + "\n"
      }
      .filter(updated => Json.parse(updated) != Json.parse(text))
  }

  private def withSizes(info: ObjectNode, known: Map[String, Size], list: Seq[JsonNode] => JsonNode): ObjectNode = {
    val listed = splitsOf(state.configName)._2.flatMap(split => known.get(split.name).map(split.name -> _))
    val splits = listed.map { case (name, size) =>
      Json.obj("name" -> name, "num_bytes" -> size.memoryBytes, "num_examples" -> size.rows)
    }
    Seq("download_checksums", "size_in_bytes").foreach(info.remove(_: String))
    info.set[JsonNode]("splits", list(splits))
    info.put("download_size", listed.map(_._2.fileBytes).sum).put("dataset_size", listed.map(_._2.memoryBytes).sum)
  }
}
