package io.github.sparkhf.formats.parsing

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.archive.Compression
import io.github.sparkhf.archive.Zip
import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.BadData
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.api.StoredSchemas
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** Sums up the types in some text. */
trait TypeSampler[S] extends TextParser[S] {

  /** `first` has set the types, which `later` may widen. May change and return `first`. */
  def merge(first: S, later: S): S
}

/**
 * Chooses what `load` looks at. First comes what `datasets` takes its types from, the head of the first split. Then all
 * of a small dataset, or else the heads of a few files and the tails of two; with `mergeSchema`, everything.
 */
object SampleChooser {
  private val HeadBytes = 256L << 10
  private val SmallDatasetBytes = 16L << 20
  private val SmallDatasetFiles = 64
  private val SampledFiles = 8
  private val AssumedRatio = 4
  private val MergedPartBytes = 32L << 20

  private val pool = new Background("sample", 32)

  /** @param firstBytes how much of the first file `datasets` looks at */
  def survey[S: ClassTag](
      context: FormatContext,
      texts: TextFiles,
      survey: TypeSampler[S],
      firstBytes: Long
  ): Option[S] = {
    val reader = new SampleChooser(context.snapshot.source, texts, survey)
    val files = context.splits.flatMap(_.files).toVector
    val total = files.map(unpackedSize).sum
    val isSmall = total <= SmallDatasetBytes && files.size <= SmallDatasetFiles
    val merges = context.options.flag(StoredSchemas.MergeOption).contains(true)

    def budget(file: DataFile): Long =
      HeadBytes + (if (isSmall) AssumedRatio * SmallDatasetBytes * unpackedSize(file) / math.max(total, 1L) else 0L)

    // A broken split that is not being read is no reason to fail.
    val ofFirstSplit = pool.submit {
      val name = context.config.splitNames.headOption.filter(_ != context.splits.head.name && context.features.isEmpty)
      val split = name.flatMap(first => Try(context.config.split(first)).toOption).filter(_.format.name == texts.format)
      split.flatMap(first => BadData.orNone(reader.sample(whole(first.files.head), firstBytes)).flatten)
    }
    val chosen = if (merges) files.take(1) else if (isSmall) files else spread(files)
    val heads = chosen.zipWithIndex.map { case (file, index) =>
      val least = if (index == 0 && context.features.isEmpty) firstBytes else 0L
      pool.submit(reader.sample(whole(file), math.max(least, budget(file))))
    }
    val tailed = Seq(files.head, files.last).distinct.filter { file =>
      !merges && !isSmall && file.size > 2 * HeadBytes && texts.isSplittable(file) && !Zip.isZip(file.name)
    }
    // The scan reports a bad row there, and knows its line better.
    val tails = tailed.map { file =>
      pool.submit(
        BadData.orNone(reader.sample(FilePart(file, "", file.size - HeadBytes, file.size), HeadBytes)).flatten
      )
    }
    val sampled = (ofFirstSplit +: heads ++: tails).flatMap(Background.await(_))
    (if (merges) sampled ++ everything(reader, texts, files) else sampled).reduceOption(survey.merge)
  }

  private def everything[S: ClassTag](reader: SampleChooser[S], texts: TextFiles, files: Vector[DataFile]): Seq[S] = {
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

  /** With the first and the last. */
  private def spread(files: Vector[DataFile]): Vector[DataFile] =
    Vector.tabulate(SampledFiles)(index => (index * (files.size - 1L) / (SampledFiles - 1)).toInt).distinct.map(files)
}

/** Travels to executors. */
private final class SampleChooser[S](source: FileSource, texts: TextFiles, survey: TypeSampler[S])
    extends Serializable {
  def sample(part: FilePart, budget: Long): Option[S] =
    DecodeErrors.reported(part.file.path, texts.dataset, texts.format) {
      PartInput.using(source, cautious = Zip.isZip(part.file.name) && budget != Long.MaxValue) { input =>
        texts.prepare(part, input, survey, budget)().reduceOption(survey.merge)
      }
    }

  /** A few parts at a time, which hides the wait for small files. */
  def summarize(parts: Iterator[FilePart]): Option[S] =
    parts.grouped(4).flatMap(SampleChooser.pool.map(_)(sample(_, Long.MaxValue)).flatten).reduceOption(survey.merge)
}
