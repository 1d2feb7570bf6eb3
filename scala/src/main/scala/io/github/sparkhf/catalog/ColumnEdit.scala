package io.github.sparkhf.catalog

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.TableChange
import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.AppendedMeanwhile
import io.github.sparkhf.errors.StatementErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.edit.Edit
import io.github.sparkhf.write.rewrite.ColumnPlan
import io.github.sparkhf.write.rewrite.Rewriter
import io.github.sparkhf.write.shortcut.EditRun
import io.github.sparkhf.write.shortcut.RowEdits

/** ALTER TABLE on columns: one commit that changes every file of the table's config. */
private[sparkhf] object ColumnEdit {
  private val Operation = "ALTER TABLE"

  /** @param load gives the table's latest state */
  def run(load: () => SplitTable, changes: Seq[TableChange]): Unit = {
    def attempt(): Unit =
      try alter(load(), changes)
      catch { case conflict: AppendedMeanwhile => throw new StartAgain(conflict, () => attempt()) }
    Attempts.run(() => attempt())
  }

  private def alter(table: SplitTable, changes: Seq[TableChange]): Unit = {
    val job = table.editJob(Operation)
    val changed = ColumnChanges.of(job.features, changes, table.name)
    if (changed.features == job.features && changed.origins.isEmpty) job.commit(Edit())
    else {
      val files = job.splits.flatMap(_._2)
      checkPartitions(files, job.features, changed)
      val schema = schemaAfter(table, job.features, changed)
      val encoding = job.encodingFor(changed.features, schema)
      val rewriter = Rewriter(table.loaded, ColumnPlan(schema, origins = changed.origins), encoding, job.uploader)
      val replacements =
        EditRun.replacements(SparkSession.active, rewriter, files, RowEdits.NoRows, s"$Operation ${job.target}")
      job.commit(Edit(replacements, features = Some(changed.features), renamed = changed.renamed))
    }
  }

  private def checkPartitions(files: Seq[DataFile], stored: Features, changed: ColumnChanges): Unit = {
    val kept = changed.features.fields.flatMap { case (name, feature) =>
      changed.originOf(name).map(_ -> feature)
    }.toMap
    for (column <- files.flatMap(Partitions.columns).distinct if kept.get(column) != stored.get(column))
      throw StatementErrors.partitionColumn(column)
  }

  /** A column may hold more than its feature says, such as further fields of an image. It must not lose those. */
  private def schemaAfter(table: SplitTable, stored: Features, changed: ColumnChanges): StructType = {
    val fields = changed.features.fields.map { case (name, feature) =>
      val dataType = changed.originOf(name).map(table.schema(_)) match {
        case Some(old) if stored.get(old.name).contains(feature) => old.dataType
        case Some(old) =>
          val described = FeatureTypes.sparkType(stored.get(old.name).get).catalogString
          if (described != old.dataType.catalogString)
            throw StatementErrors.typeInDoubt(old.name, old.dataType.catalogString, described)
          FeatureTypes.sparkType(feature)
        case None => FeatureTypes.sparkType(feature)
      }
      StructField(name, dataType)
    }
    FeatureTypes.annotate(StructType(fields), changed.features)
  }
}
