package io.github.sparkhf.read

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.dataset.SplitSlice
import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.UsageException
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Segment
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.DataFile

/** A dataset's configs and splits as a table. It is a read like any other, so it works wherever reading does. */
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
    val reader = new FormatReader {
      override def schema: StructType = Columns
      override def decoder(request: ScanRequest): Decoder = new Listed(rows, request.columns)
    }
    val segment = Segment(SplitSlice("all"), Vector(DataFile(OptionName, 1, "")))
    new LoadedDataset(
      source.snapshot,
      selection.config.getOrElse("all"),
      OptionName,
      reader,
      Columns,
      Condition.Always,
      Seq(segment)
    )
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

  private final class Listed(rows: Seq[Seq[Any]], wanted: StructType) extends Decoder {
    override def prepare(part: FilePart, input: PartInput): PreparedPart = () => rows.iterator.map(project)

    private def project(values: Seq[Any]): InternalRow =
      new GenericInternalRow(wanted.fieldNames.map(name => values(Columns.fieldIndex(name))).map {
        case text: String => UTF8String.fromString(text): Any
        case other => other
      })
  }
}
