package io.github.sparkhf.catalog

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions.col

import io.github.sparkhf.compat.RowStatement
import io.github.sparkhf.compat.RowStatement._
import io.github.sparkhf.compat.Sessions
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.EditErrors
import io.github.sparkhf.read.scan.DatasetUnion
import io.github.sparkhf.read.scan.Provenance
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.AppendedRows
import io.github.sparkhf.write.edit.Edit
import io.github.sparkhf.write.edit.Replacement
import io.github.sparkhf.write.rewrite.ColumnPlan
import io.github.sparkhf.write.rewrite.Rewriter
import io.github.sparkhf.write.shortcut.EditRun
import io.github.sparkhf.write.shortcut.RowEdits
import io.github.sparkhf.write.task.WrittenFile

/** One attempt at a DELETE, UPDATE or MERGE: rewrites the files with a changed row, and appends new and moved rows. */
private final class RowEdit(table: SplitTable, statement: RowStatement) {
  import RowEdit._

  private val job = table.editJob(statement.name)
  private val description = s"${statement.name} of ${job.target}"
  private val placing = job.files.flatMap(Partitions.columns).distinct

  // The columns of `changedRows`, which a dataset's own names could clash with.
  private val action = col("_0")
  private val rowId = col("_1")
  private val valueOf = table.schema.names.zipWithIndex.map { case (name, at) => name -> col(s"_${at + 2}") }.toMap

  private def run(): Unit = {
    statement.valueQueries.foreach(job.checkValuesOf)
    // A missing permission should show before the first job.
    job.uploader
    val changes = statement.changedRows(placing)
    val edit =
      if (statement.onlyInserts) Edit(appended = appended(changes))
      else if (!statement.inserts && !statement.assigned.exists(placing.contains)) Edit(replacements(changes))
      else Sessions.computedOnce(changes)(rows => Edit(replacements(rows), appended(rows)))
    job.commit(edit, if (statement.inserts) checkUnmatched else (_, _) => ())
  }

  private def replacements(changes: DataFrame): Seq[Replacement] = {
    // An update that assigns each column to itself changes nothing.
    val edited = if (statement.assigned.isEmpty) Seq(Delete) else Seq(Delete, Update, Move)
    val place = Seq(rowId(Provenance.FilePath), rowId(Provenance.RowIndex), action =!= Update)
    val edits = changes.where(action.isin(edited: _*)).select(place ++ statement.assigned.map(valueOf): _*)
    val rewriter = Rewriter(table.loaded, ColumnPlan(table.schema, statement.assigned), job.encoding, job.uploader)
    EditRun.replacements(statement.session, rewriter, job.files, RowEdits.Listed(edits), description)
  }

  private def appended(changes: DataFrame): Seq[WrittenFile] = {
    val columns = table.schema.names.toSeq.map(name => valueOf(name).as(name))
    AppendedRows.store(job, description, changes.where(action.isin(Insert, Move)).select(columns: _*))
  }

  /** A source row that matches a row in one of these files must not be inserted. */
  private def checkUnmatched(snapshot: Snapshot, unseen: Seq[DataFile]): Unit = {
    val latest = table.at(snapshot)
    val files = latest.loaded.segments.flatMap(_.files).map(_.path).toSet
    val unseenPaths = unseen.map(_.path).toSet
    if (latest.schema != table.schema) throw EditErrors.conflict(job.target, "another write has changed its columns")
    if (statement.mayMatch(new SomeFiles(latest, unseenPaths))) {
      val conflict = EditErrors.conflict(job.target, "another write has added rows that match the source of the MERGE")
      // The source may have been made from rows that an edit has since changed.
      val wasOnlyAppended = job.files.forall(file => files(file.path) && !unseenPaths(file.path))
      throw if (wasOnlyAppended) new StartAgain(conflict, () => new RowEdit(latest, statement.on(latest)).run())
      else conflict
    }
  }
}

private object RowEdit {
  def run(table: SplitTable, statement: RowStatement): Unit = Attempts.run(() => new RowEdit(table, statement).run())

  private final class SomeFiles(whole: SplitTable, paths: Set[String]) extends DatasetTable {
    override def name: String = whole.name

    override def capabilities = whole.capabilities()

    override val dataset: DatasetUnion = {
      val segments = whole.loaded.segments.map(all => all.copy(files = all.files.filter(file => paths(file.path))))
      DatasetUnion.of(whole.loaded.copy(segments = segments))
    }
  }
}
