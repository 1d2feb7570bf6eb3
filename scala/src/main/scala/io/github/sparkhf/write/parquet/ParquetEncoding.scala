package io.github.sparkhf.write.parquet

import java.io.OutputStream

import scala.collection.mutable

import org.apache.parquet.hadoop.ParquetFileWriter
import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.options.ParquetOptions
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.ValuePlan
import io.github.sparkhf.types.ValuePlanner
import io.github.sparkhf.write.task.DatasetEncoding
import io.github.sparkhf.write.task.Encoded
import io.github.sparkhf.write.task.FileEncoder

/** Parquet files, which have the features in their footer. */
final case class ParquetEncoding(
    schema: StructType,
    features: Features,
    binding: Set[String],
    declared: Set[String],
    options: ParquetOptions
) extends DatasetEncoding {

  override def format: FileFormat = FileFormat.Parquet

  override def open(out: OutputStream): FileEncoder = new ParquetEncoder(this, out)
}

/** Holds one row group, compressed, and writes it out when it ends. */
private final class ParquetEncoder(encoding: ParquetEncoding, out: OutputStream) extends FileEncoder {
  import ParquetEncoder._

  private val options = encoding.options
  private val plans: Seq[ValuePlan.Field] = ValuePlanner.columns(encoding.schema, encoding.features, encoding.declared)
  private val schema = FileTypes.schema(plans)
  private val compressor = new PageCompressor(options)
  private val columns = {
    val leaves = Collections.fromJava(schema.getColumns)
    val share = if (leaves.size > ManyColumns) math.max(SharedDictionaryBytes / leaves.size, 256) else Int.MaxValue
    leaves.map(new ColumnBuffer(_, options, math.min(options.dictionaryBytes, share), compressor)).toArray
  }
  private val misfits = mutable.Set.empty[String]
  private val shredder = new RowShredder(plans, columns, encoding.binding, path => misfits += path.mkString("."))
  private val boundaries = PageBoundaries.ofRowGroups(options)
  private val maxGroupRows = options.rowGroupRows.getOrElse(Long.MaxValue)

  private val output = new ParquetOutput(out)
  private val file =
    new ParquetFileWriter(
      output,
      schema,
      ParquetFileWriter.Mode.CREATE,
      0,
      0,
      IndexBoundBytes,
      Int.MaxValue,
      options.pageChecksums
    )
  private var groupRows, bufferedBytes, memoryBytes = 0L

  file.start()

  override def write(row: InternalRow): Unit = {
    shredder.write(row)
    var rowBytes, hash, buffered = 0L
    var index = 0
    while (index < columns.length) {
      val column = columns(index)
      rowBytes += column.endRow()
      hash = hash * 31 + column.hash
      buffered += column.bufferedBytes
      index += 1
    }
    groupRows += 1
    memoryBytes += rowBytes
    bufferedBytes = buffered
    if (boundaries.endsAfter(rowBytes, hash) || groupRows >= maxGroupRows) endRowGroup()
  }

  override def size: Long = output.position + bufferedBytes

  override def finish(): Encoded = {
    if (groupRows > 0) endRowGroup()
    val metadata = new java.util.HashMap[String, String]()
    metadata.put(FeatureJson.MetadataKey, FeatureJson.toFileMetadata(encoding.loosened(misfits.toSet)))
    // Without it Spark 3 refuses dates before 1582, not knowing their calendar.
    metadata.put("org.apache.spark.version", SPARK_VERSION)
    for (sizes <- options.chunking) {
      val described =
        Json.obj(
          "min_chunk_size" -> sizes.minBytes,
          "max_chunk_size" -> sizes.maxBytes,
          "norm_level" -> sizes.normLevel
        )
      metadata.put("content_defined_chunking", described.toString)
    }
    val leaves = plans.flatMap(column => FileTypes.leaves(column.plan))
    if (leaves.exists(_.isInstanceOf[DType.Duration])) metadata.put(ArrowNote.Key, ArrowNote(plans, metadata))
    output.withNullColumns(leaves.map(_ == DType.Null))(file.end(metadata))
    Encoded(memoryBytes, misfits.toSet)
  }

  private def endRowGroup(): Unit = {
    file.startBlock(groupRows)
    columns.foreach(_.flushTo(file))
    file.endBlock()
    groupRows = 0
    bufferedBytes = 0
    boundaries.restart()
  }
}

private object ParquetEncoder {
  private val IndexBoundBytes = 64

  // A dictionary of numbers takes five times its size in memory, so the columns of a wide table share one allowance.
  private val ManyColumns = 500
  private val SharedDictionaryBytes = 8 << 20
}
