package io.github.sparkhf.write.edit

import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.RowSpan
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.task.WrittenFile

/**
 * Files that take the place of others in the order of the rows, and in their partition.
 *
 * @param old
 *   neighbours in one split, in order
 * @param files
 *   none if no rows are left
 * @param oldRows
 *   how many rows each old file has. If they are not given, the driver reads its footer
 * @param deletedRows
 *   the rows that are left out, counted through the old files, if that is known
 */
final case class Replacement(
    old: Seq[DataFile],
    files: Seq[WrittenFile],
    oldRows: Seq[Long] = Nil,
    deletedRows: Seq[RowSpan] = Nil
)

/**
 * A change of one config that leaves its other files alone.
 *
 * @param appended
 *   the files to add to the split that was read
 * @param features
 *   the new ones of all splits. Every file of the config that has rows must then be replaced
 * @param renamed
 *   the new names of top-level columns, which partition folders follow
 * @param keepsRows
 *   whether the same rows stay in the same order, as in a compaction
 */
final case class Edit(
    replacements: Seq[Replacement] = Nil,
    appended: Seq[WrittenFile] = Nil,
    features: Option[Features] = None,
    renamed: Map[String, String] = Map.empty,
    keepsRows: Boolean = false
)
