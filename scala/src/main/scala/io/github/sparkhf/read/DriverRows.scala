package io.github.sparkhf.read

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.dataset.SplitSlice
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Segment
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.DataFile

/** A small table about a dataset, whose rows the driver has. Values are strings, or as Spark holds them. */
final case class DriverRows(columns: StructType, rows: Seq[Seq[Any]]) {

  /** The rows with these of the columns. */
  def projected(wanted: StructType): Iterator[InternalRow] = rows.iterator.map { values =>
    new GenericInternalRow(wanted.fieldNames.map(name => values(columns.fieldIndex(name))).map {
      case text: String => UTF8String.fromString(text): Any
      case other => other
    })
  }

  /** As a read like any other, so that it works wherever reading does. */
  private[read] def loaded(source: Source, name: String): LoadedDataset = {
    val reader = new FormatReader {
      override def schema: StructType = columns
      override def decoder(request: ScanRequest): Decoder = new DriverRows.Listed(DriverRows.this, request.columns)
    }
    val segment = Segment(SplitSlice("all"), Vector(DataFile(name, 1, "")))
    val config = source.selection.config.getOrElse("all")
    new LoadedDataset(source.snapshot, config, name, reader, columns, Condition.Always, Seq(segment))
  }
}

object DriverRows {
  private final class Listed(table: DriverRows, wanted: StructType) extends Decoder {
    override def prepare(part: FilePart, input: PartInput): PreparedPart = () => table.projected(wanted)
  }
}
