package io.github.sparkhf

import java.time.Instant
import java.time.temporal.ChronoUnit
import java.util.{Map => JavaMap}
import java.util.{Set => JavaSet}

import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap
import org.slf4j.LoggerFactory

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.catalog._
import io.github.sparkhf.common.Collections
import io.github.sparkhf.compat.CatalogAbsence
import io.github.sparkhf.compat.SupportedVersions
import io.github.sparkhf.compat.TableChanges
import io.github.sparkhf.errors.CatalogErrors
import io.github.sparkhf.errors.StatementErrors
import io.github.sparkhf.maintenance.Procedures

/**
 * The Hub as a SQL catalog. A table is a split: `hf.owner.name` is `train` of the default config, and
 * `hf.owner.name.config.split` any other. No statement deletes a repo.
 *
 * {{{
 * spark.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
 * spark.sql("CREATE TABLE hf.username.positive AS SELECT * FROM hf.stanfordnlp.imdb WHERE label = 1")
 * }}}
 */
final class HuggingFaceCatalog extends StagingTableCatalog with SupportsNamespaces with Procedures {
  private type Properties = JavaMap[String, String]

  private var catalog: String = _
  private var options: CatalogOptions = _
  private lazy val datasets = new Datasets(options)
  private lazy val namespaces = new Namespaces(datasets)

  override def initialize(name: String, settings: CaseInsensitiveStringMap): Unit = {
    SupportedVersions.check()
    catalog = name
    options = new CatalogOptions(name, Collections.fromJava(settings))
  }

  override def name(): String = catalog

  override protected def procedureOptions: Map[String, String] = options.forReading

  override def listTables(namespace: Array[String]): Array[Identifier] = namespaces.tables(namespace).toArray

  override def tableExists(table: Identifier): Boolean = existing(table).nonEmpty

  override def loadTable(table: Identifier): Table =
    datasets.ifPresent(read(table, datasets.open(TableName.of(table)))) match {
      case Right(found) => found
      case Left(absence) =>
        // Spark reports a missing table in its own words, which name neither the cause nor the choices.
        LoggerFactory.getLogger(getClass).warn(s"There is no table ${label(table)}. ${absence.getMessage}")
        throw CatalogAbsence.noSuchTable(table)
    }

  override def loadTable(table: Identifier, version: String): Table =
    Cancellable(read(table, datasets.open(TableName.of(table), version = Some(version))))

  override def loadTable(table: Identifier, micros: Long): Table = {
    val time = Instant.EPOCH.plus(micros, ChronoUnit.MICROS)
    Cancellable(read(table, datasets.open(TableName.of(table), time = Some(time))))
  }

  override def loadTable(table: Identifier, privileges: JavaSet[TableWritePrivilege]): Table = {
    // By name, since older Spark versions lack the class.
    val names = privileges.toArray.map(_.toString)
    forWriting(table, inserts = names.contains("INSERT") && !names.contains("UPDATE"))
  }

  override def createTable(table: Identifier, schema: StructType, by: Array[Transform], clauses: Properties): Table = {
    val staged = stageCreate(table, schema, by, clauses)
    staged.commitStagedChanges()
    staged
  }

  override def stageCreate(
      table: Identifier,
      schema: StructType,
      by: Array[Transform],
      clauses: Properties
  ): StagedTable =
    stage(table, schema, by, clauses, replaces = false)

  override def stageReplace(
      table: Identifier,
      schema: StructType,
      by: Array[Transform],
      clauses: Properties
  ): StagedTable =
    if (tableExists(table)) stageCreateOrReplace(table, schema, by, clauses)
    else throw CatalogAbsence.noSuchTable(table)

  override def stageCreateOrReplace(
      table: Identifier,
      schema: StructType,
      by: Array[Transform],
      clauses: Properties
  ): StagedTable =
    stage(table, schema, by, clauses, replaces = true)

  override def alterTable(table: Identifier, changes: TableChange*): Table = {
    if (TableChanges.areForEvolution) throw StatementErrors.schemaEvolution(label(table))
    ColumnEdit.run(() => forWriting(table, inserts = false), changes)
    // Spark allows this where loading the new state costs requests, and loads it itself if it needs it.
    null
  }

  override def dropTable(table: Identifier): Boolean = splitChanges(table).exists(_.drop())

  override def purgeTable(table: Identifier): Boolean = splitChanges(table).exists(_.purge())

  override def renameTable(table: Identifier, to: Identifier): Unit =
    splitChanges(table).getOrElse(throw CatalogAbsence.noSuchTable(table)).rename(to)

  override def listNamespaces(): Array[Array[String]] = listNamespaces(Array.empty)

  override def listNamespaces(namespace: Array[String]): Array[Array[String]] = namespaces.children(namespace).toArray

  override def loadNamespaceMetadata(namespace: Array[String]): Properties = {
    namespaces.check(namespace)
    new java.util.HashMap()
  }

  override def createNamespace(namespace: Array[String], metadata: Properties): Unit =
    refuse("create", label(namespace), "CREATE TABLE makes the dataset and the config that it needs")

  override def alterNamespace(namespace: Array[String], changes: NamespaceChange*): Unit =
    refuse("alter", label(namespace), "Change its settings on the Hub")

  override def dropNamespace(namespace: Array[String], cascade: Boolean): Boolean =
    refuse("drop", label(namespace), "Delete datasets on the Hub")

  private def read(table: Identifier, open: OpenDataset): Table =
    new SplitTable(label(table), open, options, isTarget = false)

  private def forWriting(table: Identifier, inserts: Boolean): SplitTable = {
    val open = existing(table).getOrElse(throw CatalogAbsence.noSuchTable(table))
    Cancellable(new SplitTable(label(table), open, options, isTarget = inserts))
  }

  private def existing(table: Identifier): Option[OpenDataset] = {
    val found = datasets.ifPresent {
      val open = datasets.openForWriting(TableName.of(table))
      if (open.hasSplit) Some(open) else None
    }
    found.getOrElse(None)
  }

  private def splitChanges(table: Identifier): Option[SplitChanges] =
    existing(table).map(new SplitChanges(catalog, table, _, options))

  private def stage(
      table: Identifier,
      schema: StructType,
      by: Array[Transform],
      clauses: Properties,
      replaces: Boolean
  ) = {
    val name = TableName.of(table)
    val chosen = options.forCreating(Collections.fromJava(clauses))
    val columns = SplitTarget.columnsOf(by.toSeq)
    val open = datasets.ifPresent(datasets.openForWriting(name)).toOption
    val config = name.config.orElse(open.map(_.config.name))
    new StagedSplit(
      label(table),
      schema,
      SplitTarget(name, config, columns, chosen, open.map(_.source.snapshot)),
      replaces
    )
  }

  private def label(table: Identifier): String = s"$catalog.$table"

  private def label(namespace: Array[String]): String = s"the namespace ${(catalog +: namespace).mkString(".")}"

  private def refuse(verb: String, subject: String, wayOut: String): Nothing =
    throw CatalogErrors.statement(verb, subject, wayOut)
}
