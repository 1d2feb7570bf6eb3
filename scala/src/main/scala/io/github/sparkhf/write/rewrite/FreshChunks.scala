package io.github.sparkhf.write.rewrite

import org.apache.commons.io.IOUtils
import org.apache.spark.sql.catalyst.InternalRow

import io.github.sparkhf.formats.parquet.SchemaTree
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.write.parquet.ChunkNotes
import io.github.sparkhf.write.parquet.ColumnsEncoder

/** A chunk that waits in a spool for its place in the new file. */
private final class FreshChunk(notes: ChunkNotes, pages: Tape) {
  def placeIn(file: NewFile): PlacedChunk = file.place {
    IOUtils.copy(pages.play(), file, 64 << 10)
    notes
  }
}

/**
 * The columns of a spliced file that are encoded from Spark's values.
 *
 * @param trees
 *   their schemas, by name
 * @param groups
 *   for each old row group, a chunk for each of their leaves, or none if it has no rows left
 */
private final class FreshChunks(
    val trees: Map[String, SchemaTree],
    val groups: Vector[Vector[FreshChunk]],
    val misfits: Set[String]
)

private object FreshChunks {
  def none(old: OldFile): FreshChunks =
    new FreshChunks(Map.empty, old.footer.rowGroups.map(_ => Vector.empty), Set.empty)

  def encode(
      job: RewriteJob,
      old: OldFile,
      layout: Layout,
      edits: EditList,
      spool: Spool,
      traffic: Traffic
  ): FreshChunks =
    job.withInput(traffic) { input =>
      val isAllGiven = edits.updated.cardinality + edits.deleted.cardinality == old.rows
      val needed = layout.fresh.filterNot(column => column.isUpdated && isAllGiven).flatMap(_.origin)
      val oldRows =
        if (needed.isEmpty) Iterator.continually(InternalRow.empty)
        else job.reading(old.file)(job.changing.prepare(old.file, input).rows())

      val edited = new EditedRows(job.plan, job.changing.schema, layout.freshEncoding.schema, edits)
      val encoder = new ColumnsEncoder(layout.freshEncoding, spool.keepPage)
      val groups = old.footer.rowGroups.map { group =>
        for (index <- Math.toIntExact(group.firstRow) until Math.toIntExact(group.firstRow + group.rows)) {
          val row = job.reading(old.file)(oldRows.next())
          if (!edits.deleted.get(index)) encoder.write(edited(index, row))
        }
        val rows = edits.rowsLeftIn(group)
        Vector.tabulate(if (rows == 0) 0 else encoder.leafCount) { leaf =>
          val pages = new Tape(spool)
          val notes = encoder.flush(leaf, pages, rows)
          pages.flush()
          new FreshChunk(notes, pages)
        }
      }
      // This is checked last, since a new value that does not fit its column is the more useful error.
      new Survey(job, old, traffic).checkKeepsNanoseconds(needed)
      new FreshChunks(encoder.columns.map(tree => tree.name -> tree).toMap, groups, encoder.misfits)
    }
}
