package io.github.sparkhf.formats.parquet

import scala.collection.concurrent.TrieMap
import scala.util.Try

import org.apache.parquet.format.ColumnMetaData
import org.apache.spark.sql.types._

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile

object ParquetFormat extends Format {
  override val options: Seq[String] =
    Seq(StoredSchemas.MergeOption, "on_bad_files", "batch_size", "fragment_scan_options")

  /** Takes the schema from the features and as few footers as will do. */
  override def open(context: FormatContext): FormatReader = {
    val footers = new Samples(context)
    val files = context.splits.flatMap(_.files).toVector
    val schemas = new StoredSchemas(context, footers.of(_).map(_.schema.sparkType))

    // A query of our own partitions, or of many configs, may need none of the first file.
    val trustsCard = context.isOneOfMany || Partitions.sealedFolders(files.head).nonEmpty
    val target = schemas.declared.filter(_ => trustsCard).getOrElse {
      val sample = footers.first(files).getOrElse {
        throw DatasetErrors.noReadableFile(context.snapshot.name)
      }
      schemas.target(sample.schema.sparkType, Some(sample.schema.features))
    }
    new ParquetReader(context, footers, target, files)
  }
}

/** The footers that the driver reads. */
private final class Samples(context: FormatContext) {
  val onBadFiles: BadFiles = BadFiles(
    context.options.oneOf("on_bad_files", Seq("error", "warn", "skip")).getOrElse("error")
  )

  private var sample: Option[Footer] = None
  private val rows = TrieMap.empty[DataFile, Long]

  /** A footer whose sizes stand for all: one that was read before, or else that of the first good file. */
  def first(files: Seq[DataFile]): Option[Footer] = synchronized {
    if (sample.isEmpty) sample = files.iterator.flatMap(of(_).iterator).find(_ => true)
    sample
  }

  def of(file: DataFile): Option[Footer] =
    DecodeErrors.reported(file.path, context.snapshot.name, "parquet") {
      // Too short a guess costs a round trip. A footer grows with the row groups and with the columns.
      val forColumns = 340L * context.features.fold(0)(_.fields.size)
      val tailBytes = math.max(64L << 10, math.min(math.max(file.size / 384, forColumns), 1L << 20))
      val footer = onBadFiles.guard(file.path)(Footer.read(context.snapshot.source, file, tailBytes, new Traffic))
      for (found <- footer) rows(file) = found.rowGroups.map(_.rows).sum
      footer
    }

  /** Files whose footers were not read are taken to hold as many rows for their size as those that were. */
  def rowCount(files: Seq[DataFile]): Option[RowCount] = {
    val known = rows.toMap
    val (counted, others) = files.partition(known.contains)
    val exact = counted.map(known).sum
    if (others.isEmpty) Some(RowCount(exact, isExact = true))
    else if (known.values.sum <= 0) None
    else {
      val rowsPerByte = known.values.sum.toDouble / known.keysIterator.map(_.size).sum
      Some(RowCount(exact + math.ceil(others.map(_.size).sum * rowsPerByte).toLong, isExact = false))
    }
  }
}

private final class ParquetReader(context: FormatContext, samples: Samples, target: TargetSchema, files: Seq[DataFile])
    extends FormatReader {
  import ParquetReader._

  private lazy val sample = samples.first(files)

  override val schema: StructType = target.schema

  override def isSplittable(file: DataFile): Boolean = true

  override def isColumnar: Boolean = true

  override def prunesStructs: Boolean = true

  override def indexesRows: Boolean = true

  override def share(columns: StructType): Double = relativeSize(columns)(_.getTotal_compressed_size)

  // A dictionary hides how large the values are, so each counts for something.
  override def expansion(columns: StructType): Double =
    relativeSize(columns)(chunk => math.max(chunk.getTotal_uncompressed_size, 8 * chunk.getNum_values))

  override def rowCount(files: Seq[DataFile]): Option[RowCount] =
    if (files.nonEmpty && sample.isEmpty) None else samples.rowCount(files)

  override def bounds(file: DataFile): Map[String, Bounds] =
    PartitionBounds(file, schema, mayCast = target.isUsers || context.options.isPassed("features"))

  override def narrowedTo(files: Seq[DataFile]): FormatReader = new ParquetReader(context, samples, target, files)

  override def summarized(aggregates: Seq[Aggregate]): Option[FormatReader] =
    if (aggregates.forall(Summaries.mayAnswer)) Some(new Summaries(this, target, aggregates)) else None

  override def decoder(request: ScanRequest): ParquetDecoder = {
    val readsNearlyAll = request.condition == Condition.Always && share(request.columns) > 0.9
    val tailBytes = sample.fold(MinTailBytes)(footer => footer.length + math.max(footer.length / 32L, MinTailBytes))
    val wholeFileBytes = if (readsNearlyAll) SmallFileBytes else 2 * tailBytes
    new ParquetDecoder(request, target, tailBytes, wholeFileBytes, samples.onBadFiles)
  }

  private def relativeSize(columns: StructType)(size: ColumnMetaData => Long): Double = sample.fold(1.0) { footer =>
    val groups = footer.rowGroups.take(SampledRowGroups)
    val all = groups.flatMap(_.chunks).map(_.getMeta_data.getTotal_compressed_size).sum
    val read = Try(new Projection(footer.schema, columns, target, "").readers.map(_.leaf.column)).toOption
    read
      .filter(_ => all > 0)
      .fold(1.0)(some => groups.flatMap(g => some.map(c => size(g.chunks(c).getMeta_data))).sum.toDouble / all)
  }
}

private object ParquetReader {
  private val MinTailBytes = 6L << 10
  private val SmallFileBytes = 256L << 10
  private val SampledRowGroups = 8
}
