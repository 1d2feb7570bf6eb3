package io.github.sparkhf.catalog

import org.apache.spark.sql.connector.catalog.Identifier

import io.github.sparkhf.compat.CatalogAbsence
import io.github.sparkhf.dataset.ResolvedConfig

/** Owners hold datasets, and datasets hold configs. The Hub has too many owners to list. */
private[sparkhf] final class Namespaces(datasets: Datasets) {

  def check(namespace: Array[String]): Unit = if (namespace.nonEmpty && !isOwner(namespace)) configs(namespace)

  def children(namespace: Array[String]): Seq[Array[String]] =
    if (namespace.isEmpty) Nil
    else if (isOwner(namespace)) datasets.of(namespace.head).map(namespace :+ _)
    else configs(namespace).map(_._1).filter(_.length > namespace.length)

  /** An owner's datasets, or every split of a dataset or a config. */
  def tables(namespace: Array[String]): Seq[Identifier] =
    if (namespace.isEmpty) Nil
    else if (isOwner(namespace)) datasets.of(namespace.head).map(Identifier.of(namespace, _))
    else configs(namespace).flatMap { case (name, config) => config.splitNames.map(Identifier.of(name, _)) }

  private def isOwner(namespace: Array[String]): Boolean = TableName.isOwner(namespace.toSeq)

  /** Each config at or under the namespace, with its own. */
  private def configs(namespace: Array[String]): Seq[(Array[String], ResolvedConfig)] = {
    val found = datasets.ifPresent {
      val dataset = datasets.open(TableName.parse(namespace.toSeq))
      if (dataset.name.split.nonEmpty) throw CatalogAbsence.noSuchNamespace(namespace)
      else if (dataset.name.config.nonEmpty) Seq(namespace -> dataset.config)
      else dataset.layout.configNames.flatMap(dataset.layout.config).map(config => (namespace :+ config.name) -> config)
    }
    found.getOrElse(throw CatalogAbsence.noSuchNamespace(namespace))
  }
}
