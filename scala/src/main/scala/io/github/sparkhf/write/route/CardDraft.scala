package io.github.sparkhf.write.route

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.DatasetState

/**
 * A card while many configs are written one after the other. Each is planned with an excerpt, which holds only the
 * configs that it can affect, so that the time for one does not grow with the number of the others.
 */
private final class CardDraft(snapshot: Snapshot, card: Card) {
  private val configs = mutable.LinkedHashMap(card.configs: _*)
  private val infos = mutable.LinkedHashMap(infosIn(card): _*)
  private val folders = mutable.Map(foldersIn(card): _*)
  private var legacyInfos = card.legacyInfos

  /** The card's files as a write to this route is to see them. */
  def excerptFor(route: Route): Seq[(String, String)] = {
    val names = neighboursOf(route)
    val described = (if (configs.isEmpty) Seq(Card.DefaultConfig) else names) :+ route.config
    val keys = Seq(
      "configs" -> listOf(names.map(configs)),
      "dataset_info" -> listOf(described.distinct.flatMap(name => infos.get(name).map(named(name, _))))
    )
    // Without configs, the text tells the card's own pictures from data.
    val text = if (configs.isEmpty) card.readme.mkString else ""
    Seq(Card.Readme -> (Card.withKeys("---\n---\n", keys) + text)) ++
      card.standaloneYaml.map(_ => Card.StandaloneYaml -> "") ++ legacyInfos.map(Card.LegacyInfos -> _)
  }

  /** Takes over what a write has changed in an excerpt. */
  def update(excerpt: Card, changed: Map[String, String]): Unit = {
    legacyInfos = changed.get(Card.LegacyInfos).orElse(legacyInfos)
    for (readme <- changed.get(Card.Readme)) {
      val after = Card(Some(readme))
      configs --= excerpt.configs.map(_._1).diff(after.configs.map(_._1))
      configs ++= after.configs
      infos --= excerpt.infos.keySet -- after.infos.keySet
      infos ++= infosIn(after).filterNot { case (name, info) => excerpt.infos.get(name).contains(info) }
      folders ++= foldersIn(after)
    }
  }

  /** The files whose text has changed, once these other keys are set too. */
  def texts(otherKeys: Seq[(String, Option[JsonNode])]): Seq[(String, String)] = {
    val described = infos.toSeq match {
      case Seq((Card.DefaultConfig, only)) if !card.data.path("dataset_info").isArray =>
        Some(Json.obj(only.entries.filter(_._1 != "config_name"): _*))
      case all => listOf(all.map { case (name, info) => named(name, info) })
    }
    val keys = otherKeys ++ Seq("configs" -> listOf(configs.values.toSeq), "dataset_info" -> described)
    val changed = card.textsWith(keys)
    // Fails if the card has grown too large to be read again.
    for ((Card.Readme, text) <- changed) Card.parse(text)
    changed ++ legacyInfos.filterNot(card.legacyInfos.contains).map(Card.LegacyInfos -> _)
  }

  /** The configs whose folders hold the route's or lie in them, the first, whose format all share, and the default. */
  private def neighboursOf(route: Route): Seq[String] = {
    val own = folders.getOrElse(route.config, Nil) ++
      Seq(FileNames.usualFolder(route.config), s"${route.config}-${route.split}")
    val first = configs.keys.headOption
    configs.keysIterator.filter { name =>
      name == route.config || first.contains(name) || configs(name).path("default").asBoolean ||
      folders(name).exists(folder => own.exists(FileNames.areNested(_, folder)))
    }.toVector
  }

  private def foldersIn(some: Card): Seq[(String, Seq[String])] = {
    val layout = new DatasetLayout(snapshot, some)
    for ((name, _) <- some.configs; config <- layout.config(name))
      yield name -> DatasetState.ifSound(config.folders)
  }

  private def infosIn(some: Card): Seq[(String, JsonNode)] =
    for (info <- some.data.field("dataset_info").toVector.flatMap(_.itemsOrSelf))
      yield info.text("config_name").getOrElse(Card.DefaultConfig) -> info

  private def named(config: String, info: JsonNode): JsonNode =
    if (info.has("config_name")) info else Json.obj(("config_name" -> config) +: info.entries: _*)

  private def listOf(items: Seq[JsonNode]): Option[JsonNode] = if (items.isEmpty) None else Some(Json.array(items))
}
