package io.github.sparkhf.read.parquet

import scala.util.Try

import org.apache.parquet.format.ColumnMetaData
import org.apache.spark.sql.types._

import io.github.sparkhf.common.HuggingFaceException
import io.github.sparkhf.dataset.features.FeatureJson
import io.github.sparkhf.hub.Traffic
import io.github.sparkhf.read.filter.Condition
import io.github.sparkhf.read.format._
import io.github.sparkhf.store.DataFile

object ParquetFormat extends Format {
  override val options: Seq[String] =
    Seq(StoredSchemas.MergeOption, "on_bad_files", "batch_size", "fragment_scan_options")

  override def open(context: FormatContext): FormatReader = new ParquetReader(context)
}

/** Takes the schema from the features and as few footers as will do. */
private final class ParquetReader(context: FormatContext) extends FormatReader {
  import ParquetReader._

  private val onBadFiles = BadFiles(
    context.options.oneOf("on_bad_files", Seq("error", "warn", "skip")).getOrElse("error")
  )
  private val allFiles = context.splits.flatMap(_.files).toVector

  private val schemas = new StoredSchemas(context, footer(_).map(_.schema.sparkType))

  /** The file whose sizes stand for all. */
  private val sample: Footer = allFiles.iterator.flatMap(footer(_).iterator).find(_ => true).getOrElse {
    throw new HuggingFaceException(
      s"No Parquet file of '${context.snapshot.name}' can be read. Unset on_bad_files to see why."
    )
  }

  private val target = schemas.target(
    sample.schema.sparkType,
    sample.properties.get(FeatureJson.MetadataKey).flatMap(FeatureJson.fromFileMetadata)
  )

  override val schema: StructType = target.schema

  override def isSplittable(file: DataFile): Boolean = true

  override def isColumnar: Boolean = true

  override def prunesStructs: Boolean = true

  override def indexesRows: Boolean = true

  override def share(columns: StructType): Double = relativeSize(columns)(_.getTotal_compressed_size)

  // A dictionary hides how large the values are, so each counts for something.
  override def expansion(columns: StructType): Double =
    relativeSize(columns)(chunk => math.max(chunk.getTotal_uncompressed_size, 8 * chunk.getNum_values))

  override def decoder(request: ScanRequest): Decoder = {
    val readsNearlyAll = request.condition == Condition.Always && share(request.columns) > 0.9
    val tailBytes = sample.length + sample.length / 4 + MinTailBytes
    new ParquetDecoder(request, target, tailBytes, if (readsNearlyAll) SmallFileBytes else 2 * tailBytes, onBadFiles)
  }

  private def relativeSize(columns: StructType)(size: ColumnMetaData => Long): Double = {
    val groups = sample.rowGroups.take(SampledRowGroups)
    val all = groups.flatMap(_.chunks).map(_.getMeta_data.getTotal_compressed_size).sum
    val read = Try(new Projection(sample.schema, columns, target, "").readers.map(_.leaf.column)).toOption
    read
      .filter(_ => all > 0)
      .fold(1.0)(some => groups.flatMap(g => some.map(c => size(g.chunks(c).getMeta_data))).sum.toDouble / all)
  }

  private def footer(file: DataFile): Option[Footer] =
    Damage.reported(file, context.snapshot.name, "parquet") {
      val tailBytes = math.max(64L << 10, math.min(file.size / 256, 1L << 20))
      onBadFiles.guard(file.path)(Footer.read(context.snapshot.source, file, tailBytes, new Traffic))
    }
}

private object ParquetReader {
  private val MinTailBytes = 8L << 10
  private val SmallFileBytes = 256L << 10
  private val SampledRowGroups = 8
}
