package io.github.sparkhf.read

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.UsageException
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Source

/** A dataset's configs and splits as a table. */
object SplitListing {
  val OptionName: String = "list_splits"

  private val Columns =
    StructType.fromDDL("config string, split string, format string, files bigint, bytes bigint, problem string")

  def load(source: Source): LoadedDataset = {
    val (selection, layout) = (source.selection, source.layout)
    val configs =
      if (ConfigChoice.maySpan(source)) ConfigChoice.named(source, layout)
      else if (selection.config.nonEmpty || selection.namesFiles || layout.configNames.size == 1)
        Seq(layout.resolve(selection))
      else {
        // One listing serves every config.
        source.snapshot.list("")
        layout.configNames.flatMap(layout.config)
      }
    val rows = configs.flatMap { config =>
      orProblem(config.name, null) {
        (if (config.splitNames.isEmpty) Seq(source.split) else config.splitNames).flatMap { name =>
          orProblem(config.name, name) {
            val split = config.split(name)
            Seq(row(config.name, name, split.format.name, split.files.size.toLong, split.files.map(_.size).sum, null))
          }
        }
      }
    }
    DriverRows(Columns, rows).loaded(source, OptionName)
  }

  private def row(values: Any*): Seq[Any] = values.toVector

  /** A broken config or split is shown, with the reason, and hides no other. */
  private def orProblem(config: String, split: String)(rows: => Seq[Seq[Any]]): Seq[Seq[Any]] =
    try rows
    catch {
      case refusal: HubError => throw refusal
      case error @ (_: DataException | _: UsageException) =>
        Seq(row(config, split, null, null, null, error.getMessage))
    }
}
