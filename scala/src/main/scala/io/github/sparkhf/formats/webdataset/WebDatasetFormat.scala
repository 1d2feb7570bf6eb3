package io.github.sparkhf.formats.webdataset

import scala.collection.mutable

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.archive.Tar
import io.github.sparkhf.archive.TarMember
import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.MemoryLimits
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
    new OtherSplit(context, context.config.splitNames.lastOption)(split => survey(split.files.head, SampledBytes))

  private val files = context.splits.flatMap(_.files)

  private val surveys: Seq[Survey] = {
    if (merges) files.grouped(FilesAtOnce).flatMap(Background.driver.map(_)(survey(_, Everything))).toVector
    else files.iterator.take(FilesAtOnce).map(survey(_, SampledBytes)).find(_.samples > 0).toVector
  }

  private val target = TextSchema(context)(if (merges) inferred else context.features.getOrElse(inferred))

  override val schema: StructType = target.fields

  override def indexesRows: Boolean = true

  override def expansion(columns: StructType): Double = if (surveys.exists(_.isCompressed)) 8.0 else 1.0

  override def decoder(request: ScanRequest): Decoder = {
    val wanted = request.columns.fieldNames.toSet
    def paysToSkip(maySkip: String => Boolean) = surveys.headOption.exists { first =>
      val skipped = first.bytes.collect { case (column, bytes) if maySkip(column) => bytes }.sum
      !first.isCompressed && skipped >= first.samples * SparseStream.WorthSkippingBytes
    }
    val hopping =
      if (paysToSkip(!wanted(_))) Hopping.Always
      else if (!request.keepsAll && paysToSkip(c => !wanted(c) || Members.isVerbatim(c))) Hopping.WhileFewPass
      else Hopping.Never
    new WebDatasetDecoder(request, target, hopping)
  }

  private def inferred: Features = {
    val all = (lastSplit.result ++ surveys.map(deepened)).toVector.filter(_.samples > 0)
    val isPartial = all.exists(_.isPartial) || !merges && files.size > 1
    val members = all.flatMap(_.bytes.keys).distinct.map { column =>
      val declared = context.features.flatMap(_.get(column))
      column -> declared.getOrElse(featureOf(column, all.filter(_.bytes.contains(column)), isPartial))
    }
    val own = Seq(WebDatasetDecoder.Key, WebDatasetDecoder.Url).map(_ -> Feature.Value("string"))
    Features(all.headOption.toVector.flatMap(first => if (first.samples == 1) own ++ members else members ++ own))
  }

  private def featureOf(column: String, found: Seq[Survey], isPartial: Boolean): Feature =
    DecodeErrors.reported(found.head.file.path, context.snapshot.name, "webdataset") {
      Members.naming(s"*.$column")(
        Members.featureOf(column, found.flatMap(_.contents.getOrElse(column, Nil)), isPartial)
      )
    }

  /** A field of the documents that has had no value yet is worth a longer look, or it would have to be text. */
  private def deepened(first: Survey): Survey = {
    def lacksType(column: String) =
      featureOf(column, Seq(first), isPartial = true) != featureOf(column, Seq(first), isPartial = false)
    val looksFurther = !merges && first.isPartial && first.contents.keys.filter(Members.isDocument).exists(lacksType)
    if (looksFurther) survey(first.file, DeeperBytes) else first
  }

  private def survey(file: DataFile, sampledBytes: Int): Survey =
    DecodeErrors.reported(file.path, context.snapshot.name, "webdataset") {
      PartInput.using(context.snapshot.source) { input =>
        val whole = sampledBytes == Everything
        val stored =
          if (whole) input.stream(file) else new SparseStream(input, file, ByteRange(0, file.size), sampledBytes)
        val tar = input.closeWithPart(new Tar(stored))
        val result = new Survey(file, tar.isCompressed)
        val members = tar.files
        def content(member: TarMember, column: String): Array[Byte] = Members.naming(member.path) {
          MemoryLimits.checkValue(member.range.length, file.size)
          Members.unpacked(column, tar.read(member))
        }
        var (key, isDone) = ("", false)
        while (!isDone && members.hasNext) {
          val member = members.next()
          for ((own, column) <- Members.keyAndColumn(member.path)) {
            isDone = !whole && own != key && result.samples >= MinSamples && member.range.end > sampledBytes / 2
            if (own != key && !isDone) result.samples += 1
            key = own
            if (!isDone) result.add(column, member.range.length)(content(member, column))
          }
        }
        result.isPartial ||= isDone
        result
      }
    }
}

private object WebDatasetReader {
  private val MinSamples = 5
  private val SampledBytes = 512 << 10
  private val DeeperBytes = 16 << 20
  private val Everything = Int.MaxValue
  private val MaxKeptBytes = 32L << 20
  private val FilesAtOnce = 8

  /** What the samples at the start of an archive are made of. */
  private final class Survey(val file: DataFile, val isCompressed: Boolean) {
    var samples = 0L
    val bytes: mutable.Map[String, Long] = mutable.LinkedHashMap.empty
    val contents: mutable.Map[String, Vector[Array[Byte]]] = mutable.Map.empty
    private var keptBytes = 0L

    /** Whether the archive has documents beyond those that were kept. */
    var isPartial = false

    def add(column: String, length: Long)(content: => Array[Byte]): Unit = {
      bytes(column) = bytes.getOrElse(column, 0L) + length
      val kept = contents.getOrElse(column, Vector.empty)
      if (Members.needsSample(column, kept.size) && (kept.isEmpty || keptBytes < MaxKeptBytes)) {
        contents(column) = kept :+ content
        keptBytes += contents(column).last.length
        MemoryLimits.checkTotal(keptBytes, file.size)
      } else if (Members.isDocument(column)) isPartial = true
    }
  }
}
