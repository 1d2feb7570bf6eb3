package io.github.sparkhf.catalog

import java.util.EnumSet
import java.util.{Map => JavaMap}
import java.util.{Set => JavaSet}

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.TableCapability._
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.expressions.Expressions
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.connector.write.LogicalWriteInfo
import org.apache.spark.sql.connector.write.WriteBuilder
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.common.Collections
import io.github.sparkhf.compat.EditableTable
import io.github.sparkhf.compat.OptimizerRules
import io.github.sparkhf.compat.RowStatement
import io.github.sparkhf.compat.TableChanges
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.CatalogErrors
import io.github.sparkhf.errors.StatementErrors
import io.github.sparkhf.options.StreamOptions
import io.github.sparkhf.read.scan.DatasetUnion
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Provenance
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.write.edit.Edit
import io.github.sparkhf.write.edit.EditJob
import io.github.sparkhf.write.edit.Replacement
import io.github.sparkhf.write.plan.WriteMode

/**
 * A split that exists, at one commit.
 *
 * @param isTarget
 *   whether a statement is about to insert into it, which needs no look into its files if the card has its features
 */
private[sparkhf] final class SplitTable(
    override val name: String,
    private val open: OpenDataset,
    options: CatalogOptions,
    isTarget: Boolean
) extends DatasetTable
    with SupportsWrite
    with EditableTable {

  OptimizerRules.install(SparkSession.active)

  override lazy val dataset: DatasetUnion = DatasetUnion.of(open.loaded)

  override val schema: StructType =
    (if (isTarget) open.config.features else None) match {
      case Some(features) if FeatureTypes.unknownIn(features).isEmpty => FeatureTypes.schemaOf(features)
      case _ => dataset.schema
    }

  private val config = if (isTarget) open.config.name else open.loaded.config

  private lazy val partitionBy: Seq[String] = {
    val files = if (isTarget) open.config.files(open.source.split) else open.loaded.segments.flatMap(_.files)
    Partitions.commonColumns(files, schema.names.toSeq)
  }

  private def target = SplitTarget(open.name, Some(config), partitionBy, options.forWriting, Some(open.source.snapshot))

  override def capabilities(): JavaSet[TableCapability] = {
    val all = EnumSet.of(BATCH_READ, MICRO_BATCH_READ, BATCH_WRITE, TRUNCATE, OVERWRITE_DYNAMIC, OVERWRITE_BY_FILTER)
    TableChanges.evolution.foreach(all.add)
    all
  }

  override def partitioning(): Array[Transform] =
    partitionBy.map(column => Expressions.identity(s"`${column.replace("`", "``")}`")).toArray

  override def properties(): JavaMap[String, String] = {
    val known = new java.util.TreeMap[String, String]()
    known.put(TableCatalog.PROP_PROVIDER, "huggingface")
    known.put("config", config)
    known.put("split", open.source.split)
    open.source.snapshot.commit.foreach(known.put("revision", _))
    known
  }

  // By now the commit and the schema are settled, so another option would be ignored.
  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = {
    val known = StreamOptions.Names ++ Seq("versionAsOf", "timestampAsOf").filter(_ => open.isHistoric)
    for (option <- Collections.fromJava(options.keySet).find(key => !known.exists(_.equalsIgnoreCase(key))))
      throw CatalogErrors.readOption(name, option)
    super.newScanBuilder(options)
  }

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = target.builder(info, WriteMode.Append)

  override def truncateTable(): Boolean = {
    if (open.isHistoric) throw StatementErrors.olderState(name)
    if (!open.config.files(open.source.split).forall(FileNames.isPlaceholder))
      target.publishEmpty(schema, WriteMode.Overwrite)
    true
  }

  override def rowIdColumn: String = Provenance.nameBeside(schema)

  override def edit(statement: RowStatement): Unit = RowEdit.run(this, statement)

  override def deleteAllRows(): Unit =
    if (FileFormat.canReplaceAll(open.config.files(open.source.split))) {
      val job = editJob("DELETE")
      job.commit(Edit(job.files.map(file => Replacement(Seq(file), Nil))))
    } else truncateTable()

  private[catalog] def loaded: LoadedDataset = open.loaded

  private[catalog] def at(snapshot: Snapshot): SplitTable =
    new SplitTable(name, open.at(snapshot), options, isTarget = false)

  private[catalog] def editJob(operation: String): EditJob = {
    if (open.isHistoric) throw StatementErrors.olderState(name)
    if (schema.catalogString != Cancellable(loaded).schema.catalogString) throw StatementErrors.cardDisagrees(name)
    target.editJob(loaded, operation)
  }

  /** Lets Spark find the table in its cache for as long as the commit is the latest. */
  override def equals(other: Any): Boolean = other match {
    case table: SplitTable => table.identity == identity
    case _ => false
  }

  override def hashCode: Int = identity.hashCode

  private def identity = (open.name, open.source.snapshot.commit.toRight(open))
}

/** A split that a statement creates or replaces. Nothing shows on the Hub before the one commit of its write. */
private[sparkhf] final class StagedSplit(
    override val name: String,
    override val schema: StructType,
    target: SplitTarget,
    replaces: Boolean
) extends StagedTable
    with SupportsWrite {
  private val mode: WriteMode = if (replaces) WriteMode.Overwrite else WriteMode.Create

  private var hasQuery = false

  override def capabilities(): JavaSet[TableCapability] = EnumSet.of(BATCH_WRITE, TRUNCATE)

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = {
    hasQuery = true
    target.builder(info, mode)
  }

  override def commitStagedChanges(): Unit = if (!hasQuery) target.publishEmpty(schema, mode)

  override def abortStagedChanges(): Unit = ()
}
