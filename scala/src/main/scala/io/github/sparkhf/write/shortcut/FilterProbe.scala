package io.github.sparkhf.write.shortcut

import org.apache.spark.sql.functions.col
import org.apache.spark.sql.functions.floor

import io.github.sparkhf.compat.RowwiseQuery
import io.github.sparkhf.read.scan.EditedTable
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Provenance

/** Tries a query's filters on some files, to see how much of them an edit would have to encode again. */
private object FilterProbe {

  /**
   * The share of the blocks that lose some of their rows, among those that keep any.
   *
   * @param blockRows
   *   how many rows are encoded again together
   */
  def touchedShare(query: RowwiseQuery, dataset: LoadedDataset, files: Seq[KeptFile], blockRows: Long): Double = {
    val some = dataset.copy(segments = Seq(dataset.segments.head.copy(files = files.map(_.file).toVector)))
    val rows = query.over(new EditedTable(query.session, some, keepsFilesWhole = false), dataset.metadataName, Nil)
    val origin = col("origin")
    val blocks = rows
      .toDF("origin")
      .groupBy(origin.getField(Provenance.FilePath), floor(origin.getField(Provenance.RowIndex) / blockRows))
      .count()
      .collect()
    val rowsOf = files.map(kept => kept.file.path -> kept.rows).toMap
    val touched = blocks.count { block =>
      block.getLong(2) < math.min(blockRows, rowsOf(block.getString(0)) - block.getLong(1) * blockRows)
    }
    touched.toDouble / math.max(blocks.length, 1)
  }
}
