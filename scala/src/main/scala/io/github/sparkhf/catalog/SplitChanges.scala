package io.github.sparkhf.catalog

import org.apache.spark.sql.connector.catalog.Identifier

import io.github.sparkhf.errors.SplitErrors
import io.github.sparkhf.errors.UsageException
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.write.split.SplitStatements

/** `DROP TABLE` and `ALTER TABLE ... RENAME TO`, on a split that exists. */
private[sparkhf] final class SplitChanges(
    catalog: String,
    table: Identifier,
    open: OpenDataset,
    options: CatalogOptions
) {
  private val label = s"$catalog.$table"
  private val config = open.config.name

  // Such a name stands for some of a split's files, and the statement would change all of them.
  if (open.source.selection.namesFiles) throw SplitErrors.notASplit(label)

  def drop(): Boolean = statements.drop()

  /** A bucket has no history, so there every drop is for good. */
  def purge(): Boolean = if (open.source.snapshot.commit.isEmpty) drop() else throw SplitErrors.purge(label)

  def rename(to: Identifier): Unit = {
    val parts = to.namespace.toSeq :+ to.name
    // Spark passes the new name as it was typed, with or without the catalog.
    val spellings = if (parts.size > 1 && parts.head.equalsIgnoreCase(catalog)) Seq(parts.tail, parts) else Seq(parts)
    val split = if (parts.size == 1 && !to.name.contains('/')) Some(to.name) else spellings.flatMap(splitIn).headOption
    statements.rename(split.getOrElse {
      val dataset = table.namespace.toSeq :+ table.name
      val prefix = (catalog +: dataset.dropRight(open.name.config.size + open.name.split.size)) :+ config
      throw SplitErrors.renameElsewhere(label, to.toString, prefix.map(quoted).mkString("", ".", ".new_name"))
    })
  }

  /** The split that the name stands for, if it is one of this config. */
  private def splitIn(parts: Seq[String]): Option[String] =
    try {
      val name = TableName.parse(parts)
      if (name.path != open.name.path || !name.config.orElse(open.layout.defaultConfig).contains(config)) None
      else if (name.config.isEmpty) Some("train")
      else name.split
    } catch { case _: UsageException => None }

  private def quoted(part: String): String = if (part.matches("\\w+")) part else s"`${part.replace("`", "``")}`"

  private def statements: SplitStatements =
    new SplitStatements(
      WriteOptions(options.forWriting ++ open.name.options + ("config" -> config)),
      open.source.snapshot
    )
}
