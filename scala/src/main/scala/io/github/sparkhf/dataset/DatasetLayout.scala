package io.github.sparkhf.dataset

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.FeatureYaml

/**
 * The options that choose files.
 *
 * @param revision
 *   as the user named it, to check full addresses in `dataFiles` against
 */
final case class Selection(
    config: Option[String] = None,
    dataDir: Option[String] = None,
    dataFiles: Option[JsonNode] = None,
    revision: Option[String] = None
) {
  def namesFiles: Boolean = dataDir.exists(_.nonEmpty) || dataFiles.isDefined
}

/**
 * The configs of a dataset and their files, as `load_dataset` finds them. Lives on the driver.
 *
 * @param zipMembers
 *   the paths inside an archive, which tell its format
 */
final class DatasetLayout(snapshot: Snapshot, val card: Card, zipMembers: DataFile => Seq[String] = _ => Nil) {
  private lazy val declared: Map[String, JsonNode] = card.configs.toMap

  lazy val configNames: Seq[String] = if (card.configs.isEmpty) Seq(Card.DefaultConfig) else card.configs.map(_._1)

  /** The config that is read when none is named. */
  def defaultConfig: Option[String] = {
    val marked = card.configs.collect {
      case (name, entry) if name == Card.DefaultConfig || entry.path("default").asBoolean => name
    }
    if (configNames.size == 1) configNames.headOption
    else if (marked.size == 1) marked.headOption
    else if (marked.nonEmpty) None
    else card.describedConfigs.headOption.filter(name => card.describedConfigs.size == 1 && declared.contains(name))
  }

  /** The config of this name, if there is one. */
  def config(name: String): Option[ResolvedConfig] =
    if (configNames.contains(name)) Some(build(Some(name), Selection())) else None

  def resolve(selection: Selection): ResolvedConfig = {
    val name = selection.config.orElse(defaultConfig)
    for (unknown <- name if !configNames.contains(unknown))
      throw DatasetErrors.configNotFound(snapshot.name, unknown, configNames)
    if (name.isEmpty && !selection.namesFiles)
      throw DatasetErrors.noDefaultConfig(snapshot.name, configNames)
    build(name, selection)
  }

  private def build(name: Option[String], selection: Selection): ResolvedConfig = {
    val entry = name.flatMap(declared.get).getOrElse(Json.obj())
    val choice =
      if (selection.namesFiles)
        FileChoice(selection.dataDir, selection.dataFiles, selection.dataFiles.isDefined, selection.revision)
      else
        FileChoice(entry.text("data_dir"), entry.field("data_files"), isFromOption = false, selection.revision)
          .copy(emptySplits = entry.field(DatasetLayout.EmptySplitsKey))
    // What the card says of a config's rows does not hold for files that the user chose.
    val described = if (selection.namesFiles) None else name
    def features = entry.field("features").map(FeatureYaml.read).orElse(described.flatMap(card.describedFeatures))
    val options = entry.entries.toMap -- DatasetLayout.LayoutKeys
    val declaredFeatures = () => features.filter(_.fields.nonEmpty)
    val statedRows = described.map(card.describedRows).getOrElse(Map.empty[String, Long])
    new ResolvedConfig(
      name.getOrElse(Card.DefaultConfig),
      options,
      statedRows,
      declaredFeatures,
      choice,
      snapshot,
      zipMembers
    )
  }
}

object DatasetLayout {

  /**
   * Like `data_files`, for splits without rows: under `data_files` one would keep `datasets` from loading the others.
   */
  val EmptySplitsKey = "empty_splits"

  private val LayoutKeys = Seq("config_name", "data_files", "data_dir", "default", EmptySplitsKey)

  /** The layout, unless the dataset is defined by a script. With `data_files` alone, a broken card is no obstacle. */
  def forReading(snapshot: Snapshot, selection: Selection, zipMembers: DataFile => Seq[String]): DatasetLayout = {
    val (scripts, cardFiles) = findDefinition(snapshot).partition(_.path == scriptOf(snapshot))
    if (scripts.nonEmpty && !selection.namesFiles && !snapshot.name.startsWith("buckets/"))
      throw DatasetErrors.loadingScript(snapshot.name, scriptOf(snapshot))
    val card = Card.read(snapshot, cardFiles)
    val needsCard = selection.dataFiles.isEmpty || selection.config.isDefined
    val isUsable = needsCard || Try((card.configs, card.describedConfigs)).isSuccess
    new DatasetLayout(snapshot, if (isUsable) card else Card(), zipMembers)
  }

  /** Looks up the card's files and the loading script, as every read does first. The snapshot keeps the answer. */
  def findDefinition(snapshot: Snapshot): Seq[DataFile] = {
    snapshot.readAhead(Card.Readme)
    snapshot.find(Card.FileNames :+ scriptOf(snapshot))
  }

  private def scriptOf(snapshot: Snapshot): String = baseName(snapshot.name) + ".py"
}
