package io.github.sparkhf.write.rewrite

import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Collections
import io.github.sparkhf.errors.RewriteErrors
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.WriterMarks
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.xet.ReuseFailed
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.parquet.ParquetEncoding
import io.github.sparkhf.write.task.WrittenFile

/** Makes Parquet files from the pieces of others, or else has them rewritten whole. */
private final class ParquetRewrite(job: RewriteJob, encoding: ParquetEncoding, traffic: Traffic) extends Rewrite {
  import ParquetRewrite._

  private val whole = new WholeRewrite(job, traffic)
  private val noEdits = EditList.empty
  private val continued = job.continued.schema.fieldNames.toSeq

  override def edit(file: DataFile, edits: EditList): Rewritten = {
    val old = open(file)
    if (edits.lastRow >= old.rows) throw RewriteErrors.noSuchRow(file.path, edits.lastRow.toLong, old.rows)

    if (old.rows > 0 && edits.deleted.cardinality == old.rows) Rewritten.Emptied(old.rows)
    else {
      val layout = new Layout(job, encoding, file, old.footer, edits)
      val notes = if (layout.keepsValues) old.footer.properties else FooterNotes.withoutValues(old.footer.properties)
      val footer = new NewFooter(old.footer, layout, notes)
      if (old.hasMovableChunks && layout.isPossible && footer.isPossible) splice(old, layout, footer, edits)
      else {
        survey(old).checkKeepsNanoseconds(continued)
        whole.edit(file, edits)
      }
    }
  }

  override def join(files: Seq[DataFile]): Joined = {
    val olds = footers.map(files)(open)
    val runs = runsOfOneSchema(olds)
    // Spark's values can join files of any schemas, unless they would round some.
    def wouldRound = footers.map(olds)(survey(_).withNanoseconds(continued)).exists(_.nonEmpty)
    val written = if (runs.size > 1 && !wouldRound) whole.join(files).files else runs.map(joinAlike)
    Joined(written, olds.map(_.rows))
  }

  private def survey(old: OldFile) = new Survey(job, old, traffic)

  private def open(file: DataFile): OldFile = job.reading(file) {
    val tailBytes =
      if (file.size <= SmallFileBytes) file.size else math.max(64L << 10, math.min(file.size / 384, 1L << 20))
    new OldFile(file, Footer.read(job.source, file, tailBytes, traffic))
  }

  private def splice(old: OldFile, layout: Layout, footer: NewFooter, edits: EditList): Rewritten = Spool.using {
    spool =>
      val fresh =
        if (layout.fresh.isEmpty) FreshChunks.none(old) else FreshChunks.encode(job, old, layout, edits, spool, traffic)
      val categories = categoriesAfter(old, layout, edits)
      uploading { (target, mayReuse) =>
        val splice = new Splice(old, layout, fresh, edits, categories, encoding.options, target)
        job.reading(old.file)(job.withInput(traffic)(splice.run(_, mayReuse)))
        if (layout.keepsSchema && edits.deleted.isEmpty && !splice.hasChangedValues) Rewritten.Unchanged
        else {
          val described = footer.make(fresh.trees, encoding.loosened(fresh.misfits))
          Rewritten.Replaced(target.finish(described, fresh.misfits), old.rows)
        }
      }
  }

  private def categoriesAfter(old: OldFile, layout: Layout, edits: EditList): Map[StoredLeaf, Categories] = {
    val leaves = layout.stored.flatMap(_.leaves).filter(layout.mayRemoveValuesOf)
    val categorical = leaves.filter(leaf => old.categorical(leaf.old.column))
    categorical.map(leaf => leaf -> survey(old).categories(leaf, edits)).toMap
  }

  /** Files with large row groups are copied, if one name of a writer can vouch for all their statistics. */
  private def joinAlike(olds: Vector[OldFile]): WrittenFile = {
    val first = olds.head
    def layoutOf(old: OldFile) = new Layout(job, encoding, old.file, old.footer, noEdits)
    def isCopied(old: OldFile) =
      old.file.size >= LargeGroupBytes * old.footer.rowGroups.size && old.footer.createdBy == first.footer.createdBy &&
        old.footer.hasTypeOrder == first.footer.hasTypeOrder

    val layout = layoutOf(first)
    val notes = if (olds.size == 1) first.footer.properties else FooterNotes.ofJoined(olds)
    val footer = new NewFooter(first.footer, layout, notes)
    if (!layout.keepsSchema || !layout.isPossible || !footer.isPossible || !olds.forall(_.hasMovableChunks)) {
      olds.foreach(survey(_).checkKeepsNanoseconds(continued))
      whole.join(olds.map(_.file)).files.head
    } else
      uploading { (target, mayReuse) =>
        for (run <- runsOf(olds)(isCopied))
          if (!isCopied(run.head)) job.withInput(traffic)(new GroupMerge(job, run, encoding.options, target).run(_))
          else
            for (old <- run) {
              val splice =
                new Splice(old, layoutOf(old), FreshChunks.none(old), noEdits, Map.empty, encoding.options, target)
              job.reading(old.file)(job.withInput(traffic)(splice.run(_, mayReuse)))
            }
        target.finish(footer.make(Map.empty, encoding.features), Set.empty)
      }
  }

  /** Neighbours whose stored values mean the same. */
  private def runsOfOneSchema(olds: Vector[OldFile]): Vector[Vector[OldFile]] = runsOf(olds) { old =>
    val (footer, marks) = (old.footer, new WriterMarks(old.footer.properties))
    // As text, since the library fails to compare annotations that it does not know.
    val elements = Collections.fromJava(footer.metadata.getSchema).tail.map(_.toString)
    val calendars = footer.schema.leaves.map(leaf => marks.hasLegacyCalendar(leaf.kind.stored))
    val zone = if (calendars.contains(true)) footer.properties.get("org.apache.spark.timeZone") else None
    (elements, footer.schema.leaves.map(_.kind.dtype), calendars, zone)
  }

  /** @param write is told whether the upload may refer to old chunks */
  private def uploading[A](write: (NewFile, Boolean) => A): A = {
    def attempt(mayReuse: Boolean): A = {
      val upload = job.uploader.start(traffic)
      try write(new NewFile(upload), mayReuse)
      finally upload.close()
    }
    try attempt(mayReuse = true)
    catch {
      case failure: ReuseFailed =>
        LoggerFactory.getLogger(getClass).info(s"${failure.reason} Uploading all of the file instead.")
        attempt(mayReuse = false)
    }
  }
}

private object ParquetRewrite {
  private val SmallFileBytes = 128L << 10
  private val LargeGroupBytes = 8L << 20

  private val footers = new Background("footer", 32)

  private def runsOf[A](items: Vector[A])(key: A => Any): Vector[Vector[A]] = {
    val keys = items.map(key)
    val starts = items.indices.filter(index => index == 0 || keys(index) != keys(index - 1)).toVector
    starts.zip(starts.drop(1) :+ items.size).map { case (start, end) => items.slice(start, end) }
  }
}
