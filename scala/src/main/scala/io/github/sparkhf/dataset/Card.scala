package io.github.sparkhf.dataset

import com.fasterxml.jackson.core.JsonProcessingException
import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.errors.CardErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureYaml
import io.github.sparkhf.types.Features

/** What a dataset says about itself: the text of `README.md`, `.huggingface.yaml` and `dataset_infos.json`. */
final case class Card(
    readme: Option[String] = None,
    standaloneYaml: Option[String] = None,
    legacyInfos: Option[String] = None
) {

  /** The README's front matter, with the keys of `.huggingface.yaml` in place of its own. */
  lazy val data: ObjectNode = {
    val merged = Card.parse(readme.getOrElse(""))
    standaloneYaml.foreach(text => merged.setAll[JsonNode](Card.parseYaml(text)))
    merged
  }

  /** The entries of `configs` by name, in order. Of two with one name the later counts. */
  lazy val configs: Seq[(String, JsonNode)] = data.field("configs").toVector.flatMap { list =>
    if (!list.isArray || list.items.exists(_.field("config_name").isEmpty))
      throw CardErrors.unnamedConfig()
    val named = list.items.map(config => config.get("config_name").asText -> config)
    val latest = named.toMap
    named.map(_._1).distinct.map(name => name -> latest(name))
  }

  /** The entries of `dataset_info` by config. */
  lazy val infos: Map[String, JsonNode] = {
    val entries = data.field("dataset_info").toVector.flatMap(_.itemsOrSelf)
    entries.map(info => info.text("config_name").getOrElse(Card.DefaultConfig) -> info).toMap
  }

  /** The features that `dataset_info`, or else `dataset_infos.json`, gives for the config. */
  def describedFeatures(config: String): Option[Features] = infos.get(config) match {
    case Some(info) => info.field("features").map(FeatureYaml.read)
    case None => legacy.get(config).flatMap(_.field("features")).map(FeatureJson.readAll)
  }

  /** The files whose text changes if these top-level keys are set, or removed for `None`. */
  def textsWith(wanted: Seq[(String, Option[JsonNode])]): Seq[(String, String)] = {
    val keys = wanted.filter { case (key, value) => value.map(_.toString) != data.field(key).map(_.toString) }
    val (standalone, inReadme) = keys.partition(key => standaloneYaml.exists(Card.parseYaml(_).has(key._1)))
    // Taking the key out of the standalone file would let the README's own show through.
    val shadowing = standalone.map { case (key, value) => key -> value.orElse(Some(Json.array(Nil))) }
    val newReadme = if (inReadme.isEmpty) None else Some(Card.withKeys(readme.getOrElse(""), inReadme))
    val newYaml = if (standalone.isEmpty) None else standaloneYaml.map(Card.yamlWithKeys(_, shadowing))
    newReadme.map(Card.Readme -> _).toSeq ++ newYaml.map(Card.StandaloneYaml -> _)
  }

  /** The rows that `dataset_info` gives for each split of the config. */
  private[dataset] def describedRows(config: String): Map[String, Long] = {
    val splits = infos.get(config).toSeq.flatMap(_.path("splits").items)
    splits.collect {
      case split if split.path("num_examples").asLong(-1) >= 0 =>
        split.path("name").asText -> split.path("num_examples").asLong
    }.toMap
  }

  private[dataset] def describedConfigs: Set[String] = infos.keySet ++ legacy.keySet

  private lazy val legacy: Map[String, JsonNode] =
    try
      legacyInfos.toVector.flatMap(Json.parse(_).entries) match {
        case Seq((_, only)) => Map(Card.DefaultConfig -> only)
        case several => several.toMap
      }
    catch {
      case _: JsonProcessingException | _: StackOverflowError => throw CardErrors.badJson(Card.LegacyInfos)
    }
}

object Card {
  val Readme = "README.md"
  val StandaloneYaml = ".huggingface.yaml"
  val LegacyInfos = "dataset_infos.json"
  val DefaultConfig = "default"
  val ByteOrderMark: String = 0xfeff.toChar.toString
  val MaxFileBytes: Long = 64L << 20

  val FileNames: Seq[String] = Seq(Readme, StandaloneYaml, LegacyInfos)

  private val OwnKeys = Seq("configs", "dataset_info")

  // The opening line, the YAML with its last line break, and the closing line.
  private val FrontMatter = """(?s)\A(\s*+---\r?\n)((?:.*?\n)??)(---[ \t]*+(?:\r?\n|\z))""".r

  def load(snapshot: Snapshot): Card = read(snapshot, snapshot.find(FileNames))

  private[dataset] def read(snapshot: Snapshot, files: Seq[DataFile]): Card = {
    for (file <- files if file.size > MaxFileBytes)
      throw CardErrors.tooLarge(file.path, snapshot.name, MaxFileBytes)
    val texts = Background.driver.map(files)(file => file.path -> LosslessText.decode(snapshot.readAll(file))).toMap
    Card(texts.get(Readme), texts.get(StandaloneYaml), texts.get(LegacyInfos))
  }

  /** The front matter of a README; empty if it has none. */
  def parse(readme: String): ObjectNode =
    FrontMatter.findPrefixMatchOf(readme.stripPrefix(ByteOrderMark)) match {
      case Some(found) => YamlReader.read(found.group(2), Readme)
      case None => Json.obj()
    }

  /** The keys of `.huggingface.yaml`. */
  def parseYaml(text: String): ObjectNode = YamlReader.read(text, StandaloneYaml)

  /** The keys that the write option `card` sets. A null removes one. */
  def metadata(option: JsonNode): Seq[(String, Option[JsonNode])] = {
    if (!option.isObject) throw CardErrors.metadataIsNoMap()
    option.entries.map { case (key, _) =>
      if (OwnKeys.contains(key)) throw CardErrors.metadataKeyIsOurs(key)
      key -> option.field(key)
    }
  }

  /** The README with these top-level keys set, or removed for `None`, and all else as it was. */
  def withKeys(readme: String, updates: Seq[(String, Option[JsonNode])]): String = {
    val text = readme.stripPrefix(ByteOrderMark)
    val mark = readme.dropRight(text.length)
    val newline = newlineOf(text)
    FrontMatter.findPrefixMatchOf(text) match {
      case Some(found) =>
        val yaml = new YamlEditor(found.group(2), newline, updates).result
        mark + found.group(1) + (if (yaml.isEmpty) "{}" + newline else yaml) + text.substring(found.start(3))
      case None =>
        val yaml = new YamlEditor("", newline, updates).result
        if (yaml.isEmpty) readme else s"$mark---$newline$yaml---$newline$text"
    }
  }

  /** As `withKeys`, for `.huggingface.yaml`. */
  def yamlWithKeys(yaml: String, updates: Seq[(String, Option[JsonNode])]): String = {
    val newline = newlineOf(yaml)
    new YamlEditor(if (yaml.isEmpty || yaml.endsWith("\n")) yaml else yaml + newline, newline, updates).result
  }

  private def newlineOf(text: String): String = if (text.startsWith("\r\n", text.indexOf('\n') - 1)) "\r\n" else "\n"
}
