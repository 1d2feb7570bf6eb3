package io.github.sparkhf.catalog

import org.apache.spark.sql.connector.catalog.Identifier

import io.github.sparkhf.errors.CatalogErrors
import io.github.sparkhf.errors.DatasetErrors

/**
 * A name in the catalog: `owner.name`, or in one part a path with slashes, and then perhaps a config and a split.
 *
 * @param path
 *   as `load` and `save` take it
 */
private[sparkhf] final case class TableName(path: String, config: Option[String], split: Option[String]) {
  def options: Map[String, String] = Map("path" -> path) ++ config.map("config" -> _) ++ split.map("split" -> _)
}

private[sparkhf] object TableName {

  def of(table: Identifier): TableName = {
    val name = parse(table.namespace.toSeq :+ table.name)
    if (name.config.nonEmpty && name.split.isEmpty)
      throw CatalogErrors.configOrSplit(table.toString, table.namespace.mkString("."))
    name
  }

  /** Whether the namespace is a user or an organization, and not a dataset. */
  def isOwner(parts: Seq[String]): Boolean = parts.size == 1 && !parts.head.contains('/')

  /** Also takes the namespace of a dataset or a config. */
  def parse(parts: Seq[String]): TableName = {
    val isPath = parts.head.contains('/')
    val (dataset, rest) = parts.splitAt(if (isPath) 1 else 2)
    if (rest.size > 2 || rest.contains("") || !isPath && !dataset.forall(_.matches("[\\w.-]+")))
      throw DatasetErrors.notATableName(parts.mkString("."))
    val scheme = if (isPath && parts.head.matches("(?s)(buckets|datasets)/.*/.*")) "hf://" else "hf://datasets/"
    TableName(scheme + dataset.mkString("/"), rest.headOption, rest.lift(1))
  }
}
