package io.github.sparkhf.formats.parsing

import scala.reflect.ClassTag

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.archive.Compression
import io.github.sparkhf.archive.Zip
import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.BadData
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.api.OtherSplit
import io.github.sparkhf.formats.api.StoredSchemas
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** Sums up the types in some text. */
trait TypeSampler[S] extends TextParser[S] {

  /** `first` has set the types, which `later` may widen. May change and return `first`. */
  def merge(first: S, later: S): S
}

/** @param isPartial whether some rows of the splits that are read were not looked at */
final case class Sample[S](types: S, isPartial: Boolean)

/**
 * Chooses what `load` looks at. First comes what `datasets` takes its types from, the head of the first split. Then all
 * of a small dataset, or else the heads of a few files and the tails of two; with `mergeSchema`, everything.
 */
object SampleChooser {

  /** `datasets` takes its types from so much of JSON Lines. Samplers know where it goes further. */
  private val FirstBytes = 10L << 20
  private val HeadBytes = 256L << 10
  private val SmallDatasetBytes = 16L << 20
  private val SmallDatasetFiles = 64
  private val SampledFiles = 8
  private val AssumedRatio = 4
  private val MergedPartBytes = 32L << 20

  private[parsing] val pool = new Background("sample", 32)

  def survey[S: ClassTag](context: FormatContext, texts: TextFiles, sampler: TypeSampler[S]): Option[Sample[S]] = {
    val reader = new PartSampler(context.snapshot.source, texts, sampler)
    val files = withContent(context.splits.flatMap(_.files))
    val total = files.map(unpackedSize).sum
    val isSmall = total <= SmallDatasetBytes && files.size <= SmallDatasetFiles
    val merges = context.options.flag(StoredSchemas.MergeOption).contains(true)

    def budget(file: DataFile): Long =
      HeadBytes + (if (isSmall) AssumedRatio * SmallDatasetBytes * unpackedSize(file) / math.max(total, 1L) else 0L)

    val firstSplit = new OtherSplit(context, context.config.splitNames.headOption)(split =>
      if (split.format.name != texts.format) None
      else reader.sample(whole(withContent(split.files).head), new Quota(FirstBytes, setsTypes = true))
    )
    val chosen = if (merges) files.take(1) else if (isSmall) files else spread(files)
    val quotas = chosen.map { file =>
      if (file == files.head && context.features.isEmpty)
        new Quota(math.max(FirstBytes, budget(file)), setsTypes = true)
      else new Quota(budget(file))
    }
    val heads = chosen.zip(quotas).map { case (file, quota) => pool.submit(reader.sample(whole(file), quota)) }
    val tailed = Seq(files.head, files.last).distinct.filter { file =>
      !merges && !isSmall && file.size > 2 * HeadBytes && texts.isSplittable(file) && !Zip.isZip(file.name)
    }
    // A bad row in a tail is left for the scan to report, which knows its line.
    val tails = tailed.map { file =>
      val tail = FilePart(file, "", file.size - HeadBytes, file.size)
      pool.submit(BadData.orNone(reader.sample(tail, new Quota(HeadBytes))).flatten)
    }
    val sampled =
      try firstSplit.result.flatten.toVector ++ (heads ++ tails).flatMap(Background.await(_))
      finally (heads ++ tails).foreach(_.cancel(false))
    val isPartial = !merges && (chosen.size < files.size || quotas.exists(_.leftRows))
    val all = if (merges) sampled ++ everything(reader, texts, files) else sampled
    all.reduceOption(sampler.merge).map(Sample(_, isPartial))
  }

  private def withContent(files: Seq[DataFile]): Vector[DataFile] =
    if (files.exists(_.size > 0)) files.filter(_.size > 0).toVector else files.toVector

  private def everything[S: ClassTag](reader: PartSampler[S], texts: TextFiles, files: Vector[DataFile]): Seq[S] = {
    val parts = files.flatMap { file =>
      val step = if (texts.isSplittable(file)) MergedPartBytes else math.max(1L, file.size)
      (0L until file.size by step).map(start => FilePart(file, "", start, math.min(start + step, file.size)))
    }
    val spark = SparkSession.active.sparkContext
    val tasks = math.max(1, math.min(parts.size, 4 * spark.defaultParallelism))
    spark.parallelize(parts, tasks).mapPartitions(reader.summarize(_).iterator).collect().toSeq
  }

  private def whole(file: DataFile): FilePart = FilePart(file, "", 0L, file.size)

  private def unpackedSize(file: DataFile): Long =
    if (Compression.hasExtension(file.name) || Zip.isZip(file.name)) AssumedRatio * file.size else file.size

  /** A few files at even distances, including the first and the last. */
  private def spread(files: Vector[DataFile]): Vector[DataFile] =
    Vector.tabulate(SampledFiles)(index => (index * (files.size - 1L) / (SampledFiles - 1)).toInt).distinct.map(files)
}

/** Runs a sampler over parts of files. Travels to executors. */
private final class PartSampler[S](source: FileSource, texts: TextFiles, sampler: TypeSampler[S]) extends Serializable {
  def sample(part: FilePart, quota: Quota): Option[S] =
    DecodeErrors.reported(part.file.path, texts.dataset, texts.format) {
      PartInput.using(source, cautious = Zip.isZip(part.file.name) && quota.isLimited) { input =>
        texts.prepare(part, input, sampler, input.closeWithPart(quota))().reduceOption(sampler.merge)
      }
    }

  /** A few parts at a time, which hides the wait for small files. */
  def summarize(parts: Iterator[FilePart]): Option[S] =
    parts.grouped(4).flatMap(SampleChooser.pool.map(_)(sample(_, Quota.unlimited)).flatten).reduceOption(sampler.merge)
}
