package io.github.sparkhf.write.plan

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.FileLimits

/** What becomes of the rows that a split already has. */
sealed trait WriteMode extends Product with Serializable

object WriteMode {
  case object Append extends WriteMode
  case object Overwrite extends WriteMode

  /** Replaces the partitions that the new rows fall in. */
  case object OverwritePartitions extends WriteMode

  /** Replaces the partitions whose folders include all of these, such as `lang=zh`, whatever the new rows are. */
  final case class OverwriteFolders(folders: Set[String]) extends WriteMode

  /** Fails if the split has rows. */
  case object ErrorIfExists extends WriteMode

  /** Does nothing if the split has rows. */
  case object Ignore extends WriteMode

  /** Fails if the split exists, even without rows. */
  case object Create extends WriteMode
}

/**
 * One write, as the user asked for it. Stays on the driver.
 *
 * @param batch
 *   a streaming query's id and the number of its batch
 * @param alsoReplaced
 *   the splits that the same commit goes on to overwrite, each after the name of its config
 */
final case class WriteRequest(
    options: WriteOptions,
    schema: StructType,
    mode: WriteMode,
    batch: Option[(String, Long)] = None,
    alsoReplaced: Set[(String, String)] = Set.empty
) {
  options.features.names.foreach(column("Option 'features'", _, ignoreCase = false))

  val partitionBy: Seq[String] = options.partitionBy.map(column("The partitioning", _, ignoreCase = true)).distinct

  val receipt: Option[Receipt] = batch match {
    case Some((query, number)) => Some(new Receipt("streams", query, Some(number), options))
    case None => options.writeId.map(new Receipt("writes", _, None, options))
  }

  def fileLimits: FileLimits = FileLimits(options.maxBytesPerFile, options.maxRowsPerFile)

  /** Whether some of the split's rows may stay. */
  def keepsRows: Boolean = mode == WriteMode.Append || replacesPartitions

  def replacesPartitions: Boolean =
    mode == WriteMode.OverwritePartitions || mode.isInstanceOf[WriteMode.OverwriteFolders]

  /** Whether the write removes the file even if it has no rows for its partition. */
  def clears(file: DataFile): Boolean = mode match {
    case WriteMode.OverwriteFolders(folders) =>
      Partitions.sealedFolders(file).exists(f => folders.subsetOf(f.split('/').toSet))
    case _ => false
  }

  /** Whether the write may remove rows. */
  def overwrites: Boolean = mode == WriteMode.Overwrite || replacesPartitions

  def needsEmptySplit: Boolean = !keepsRows && mode != WriteMode.Overwrite

  private def column(subject: String, name: String, ignoreCase: Boolean): String =
    schema.names.find(_ == name).orElse(schema.names.find(ignoreCase && _.equalsIgnoreCase(name))).getOrElse {
      throw WriteErrors.noSuchColumn(subject, name, schema.names.toSeq)
    }
}
