package io.github.sparkhf.formats.webdataset

import scala.collection.mutable

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.archive.Tar
import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.SparseStream
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Features

/** Tar archives in which neighbouring members with one name and different extensions form a row. */
object WebDatasetFormat extends Format {
  override val options: Seq[String] = Seq(StoredSchemas.MergeOption)

  override def open(context: FormatContext): FormatReader = new WebDatasetReader(context)
}

private final class WebDatasetReader(context: FormatContext) extends FormatReader {
  import WebDatasetReader._

  private val merges = context.options.flag(StoredSchemas.MergeOption).contains(true) && context.userSchema.isEmpty

  // As in `datasets`, the last split names the columns of all.
  private val lastSplit =
    new OtherSplit(context, context.config.splitNames.lastOption)(split => survey(split.files.head, whole = false))

  private val surveys: Seq[Survey] = {
    val files = context.splits.flatMap(_.files)
    if (merges) files.grouped(FilesAtOnce).flatMap(Background.driver.map(_)(survey(_, whole = true))).toVector
    else files.iterator.take(FilesAtOnce).map(survey(_, whole = false)).find(_.samples > 0).toVector
  }

  private val target = TextSchema(context)(context.features.filterNot(_ => merges).getOrElse(inferred))

  override val schema: StructType = target.fields

  override def expansion(columns: StructType): Double = if (surveys.exists(_.isCompressed)) 8.0 else 1.0

  override def decoder(request: ScanRequest): Decoder = {
    val wanted = request.columns.fieldNames.toSet
    def maySkip(column: String) = !wanted(column) || request.condition != Condition.Always && Members.isVerbatim(column)
    val isSparse = surveys.headOption.exists { first =>
      val skipped = first.bytes.collect { case (column, bytes) if maySkip(column) => bytes }.sum
      !first.isCompressed && skipped >= first.samples * SparseStream.WorthSkippingBytes
    }
    new WebDatasetDecoder(request, target, isSparse)
  }

  private def inferred: Features = {
    val all = (lastSplit.result ++ surveys).toVector.filter(_.samples > 0)
    val members = all.flatMap(_.bytes.keys).distinct.map { column =>
      val declared = context.features.flatMap(_.get(column))
      column -> declared.getOrElse {
        val file = all.find(_.bytes.contains(column)).get.file
        DecodeErrors.reported(file.path, context.snapshot.name, "webdataset") {
          Members.naming(s"*.$column")(Members.featureOf(column, all.flatMap(_.contents.getOrElse(column, Nil))))
        }
      }
    }
    val own = Seq(WebDatasetDecoder.Key, WebDatasetDecoder.Url).map(_ -> Feature.Value("string"))
    Features(all.headOption.toVector.flatMap(first => if (first.samples == 1) own ++ members else members ++ own))
  }

  private def survey(file: DataFile, whole: Boolean): Survey =
    DecodeErrors.reported(file.path, context.snapshot.name, "webdataset") {
      PartInput.using(context.snapshot.source) { input =>
        val stored =
          if (whole) input.stream(file) else new SparseStream(input, file, ByteRange(0, file.size), SampledBytes)
        val tar = input.closeWithPart(new Tar(stored))
        val result = new Survey(file, tar.isCompressed)
        val members = Iterator.continually(tar.next()).takeWhile(_.nonEmpty).map(_.get)
        var (key, isDone) = ("", false)
        while (!isDone && members.hasNext) {
          val member = members.next()
          for ((own, column) <- Members.keyAndColumn(member.path)) {
            isDone = !whole && own != key && result.samples >= MinSamples && member.range.end > SampledBytes / 2
            if (own != key && !isDone) result.samples += 1
            key = own
            if (!isDone) result.add(column, member.range.length, tar.read(member))
          }
        }
        result
      }
    }
}

private object WebDatasetReader {
  private val MinSamples = 5
  private val SampledBytes = 512 << 10
  private val FilesAtOnce = 8

  /** What the samples at the start of an archive are made of. */
  private final class Survey(val file: DataFile, val isCompressed: Boolean) {
    var samples = 0L
    val bytes: mutable.Map[String, Long] = mutable.LinkedHashMap.empty
    val contents: mutable.Map[String, Vector[Array[Byte]]] = mutable.Map.empty

    def add(column: String, length: Long, content: => Array[Byte]): Unit = {
      bytes(column) = bytes.getOrElse(column, 0L) + length
      val kept = contents.getOrElse(column, Vector.empty)
      if (Members.needsSample(column, kept.size)) contents(column) = kept :+ content
    }
  }
}
