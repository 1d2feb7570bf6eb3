package io.github.sparkhf.write

import org.apache.spark.sql.connector.write._
import org.apache.spark.sql.sources._

import io.github.sparkhf.compat.Rows
import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.filter.SparkFilters
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.plan.RowOrigin
import io.github.sparkhf.write.plan.WriteMode
import io.github.sparkhf.write.plan.WriteRequest
import io.github.sparkhf.write.shortcut.ShortcutWrite
import io.github.sparkhf.write.shortcut.Shortcuts
import io.github.sparkhf.write.task.PartitionFolders

/** Builds writes to the split that the options name. Building changes nothing on the Hub. */
final class HuggingFaceWriteBuilder(
    options: Map[String, String],
    info: LogicalWriteInfo,
    mode: WriteMode,
    table: Option[Snapshot]
) extends SupportsOverwrite
    with SupportsDynamicOverwrite {

  override def truncate(): WriteBuilder = new HuggingFaceWriteBuilder(options, info, WriteMode.Overwrite, table)

  /** Takes `column = value` on partition columns, which is what `PARTITION (column = value)` comes to. */
  override def overwrite(filters: Array[Filter]): WriteBuilder = {
    val partitionBy = WriteOptions(options).partitionBy
    def folder(filter: Filter, value: Any): String = SparkFilters.columnPath(filter.references.head) match {
      case List(column) if partitionBy.contains(column) =>
        val text =
          Option(value).map(v => PartitionFolders.text(info.schema.apply(column).dataType, Rows.internalValue(v)))
        Partitions.folders(Seq(column -> text))
      case _ => refuse(filter)
    }
    def refuse(filter: Filter): Nothing = throw WriteErrors.overwriteByFilter(filter.toString, partitionBy)
    def folders(filter: Filter): Seq[String] = filter match {
      case _: AlwaysTrue => Nil
      case And(left, right) => folders(left) ++ folders(right)
      case EqualTo(_, value) if value != null => Seq(folder(filter, value))
      case EqualNullSafe(_, value) => Seq(folder(filter, value))
      case IsNull(_) => Seq(folder(filter, null))
      case _ => refuse(filter)
    }
    val chosen = filters.flatMap(folders).toSet
    if (chosen.isEmpty) truncate()
    else new HuggingFaceWriteBuilder(options, info, WriteMode.OverwriteFolders(chosen), table)
  }

  override def overwriteDynamicPartitions(): WriteBuilder =
    new HuggingFaceWriteBuilder(options, info, WriteMode.OverwritePartitions, table)

  override def build(): Write = {
    val request = WriteRequest(WriteOptions(options), info.schema, mode)
    val origin = RowOrigin(WriteQuery.running(), table)
    val job = WriteJob.plan(request, origin)
    Shortcuts.find(job, origin.query) match {
      case Right(shortcut) => new ShortcutWrite(origin.session.sparkContext, job.target, shortcut)
      case Left(way) => new HuggingFaceWrite(job, way)
    }
  }
}
