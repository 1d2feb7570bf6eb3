package io.github.sparkhf.formats.media

import java.util.BitSet

import scala.collection.mutable

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Feature

/**
 * Metadata files that lie above the folders of the splits. A row belongs to the split that holds the file which it
 * names, and else to the first that has any rows. Files whose rows name no media at all describe something else.
 *
 * @param rows
 *   for each split and metadata file, the numbers of the split's rows; never empty
 */
private final case class SharedMetadata(rows: Map[(String, String), BitSet]) {
  def describes(split: String, path: String): Boolean = rows.contains((split, path))
}

private object SharedMetadata {
  val Empty: SharedMetadata = SharedMetadata(Map.empty)

  /** Reads the file names of all rows, on the driver. */
  def read(files: MetadataFiles, splits: Seq[Inventory], columns: MetadataColumns, media: Feature): SharedMetadata = {
    val reader = files.open(None, None)
    val wanted = StructType(columns.present(reader.schema, media).filterNot(reader.schema.contains))
    val stored = columns.needed(wanted, reader.schema)
    val splitOf = splits.reverse.flatMap(split => split.media.flatMap(_.paths).map(_ -> split.split.name)).toMap
    // Rows that name no file must not go to a split that has metadata of its own, and would not show them.
    val described = splits.filter(_.metadata.isEmpty).map(_.split.name)

    def splitsOfRows(file: DataFile): Vector[Option[String]] = PartInput.using(files.source) { input =>
      val named = mutable.ArrayBuffer.empty[String]
      val collect = columns.copier(wanted, stored, (_, _, _, _, name) => named ++= MetadataRows.locate(file, name))
      val decoder = reader.decoder(ScanRequest(stored, Condition.Always, None, rowIndex = false))
      val draft = new PendingRow(wanted.size)
      decoder
        .prepare(FilePart(file, "train", 0, file.size), input)
        .rows()
        .map { row =>
          named.clear()
          collect(draft, row, draft.values)
          named.flatMap(splitOf.get).headOption
        }
        .toVector
    }

    val rows = mutable.Map.empty[(String, String), BitSet]
    for (file <- files.files if wanted.nonEmpty) {
      val found = DecodeErrors.reported(file.path, files.name, "metadata")(splitsOfRows(file))
      for (first <- described.find(name => found.contains(Some(name))); row <- found.indices)
        rows.getOrElseUpdate((found(row).getOrElse(first), file.path), new BitSet).set(row)
    }
    SharedMetadata(rows.toMap)
  }
}
