package io.github.sparkhf.write.parquet

import java.io.ByteArrayOutputStream
import java.io.OutputStream

import scala.collection.mutable

import org.apache.parquet.bytes.BytesInput
import org.apache.spark.sql.catalyst.InternalRow

import io.github.sparkhf.common.Collections
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.SchemaTree
import io.github.sparkhf.options.ColumnChoice
import io.github.sparkhf.types.ValuePlanner

/** Encodes rows as `ParquetEncoding` does, but as loose column chunks, which end where the caller says. */
private[write] final class ColumnsEncoder(encoding: ParquetEncoding, keep: BytesInput => BytesInput) {
  private val options = encoding.options
  private val plans = ValuePlanner.columns(encoding.schema, encoding.features, encoding.declared)
  private val leaves = Collections.fromJava(FileTypes.schema(plans).getColumns)
  private val paths = leaves.map(_.getPath.mkString("."))
  private val encoders = leaves.zip(paths).map { case (leaf, path) =>
    val settings = options.copy(dictionary = ColumnChoice(options.dictionary.includes(path)))
    new ChunkEncoder(leaf.getPrimitiveType, leaf.getMaxRepetitionLevel, leaf.getMaxDefinitionLevel, settings, keep)
  }
  private val buffers = encoders.map(_.buffer).toArray
  private val found = mutable.Set.empty[String]
  private val shredder = new RowShredder(plans, buffers, encoding.binding, path => found += path.mkString("."))

  /** The columns, as a footer spells them. */
  def columns: Vector[SchemaTree] = {
    val emptyFile = new ByteArrayOutputStream
    encoding.open(emptyFile).finish()
    SchemaTree.parse(Collections.fromJava(Footer.metadataIn(emptyFile.toByteArray).getSchema)).children
  }

  def leafCount: Int = leaves.size

  def misfits: Set[String] = found.toSet

  def write(row: InternalRow): Unit = {
    shredder.write(row)
    buffers.foreach(_.endRow())
  }

  def flush(leaf: Int, out: OutputStream, rows: Long): ChunkNotes = {
    val notes = encoders(leaf).flushTo(out, rows)
    if (options.statistics.includes(paths(leaf))) notes else notes.withoutStatistics
  }
}
