package io.github.sparkhf.formats.webdataset

import java.io.IOException

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.archive.Tar
import io.github.sparkhf.archive.TarMember
import io.github.sparkhf.errors.MediaErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.media.Blob
import io.github.sparkhf.formats.media.FinishedRows
import io.github.sparkhf.formats.media.PendingRow
import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.MemoryLimits
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.SparseStream
import io.github.sparkhf.store.DataFile

/** When it pays to hop from header to header, and fetch members after filtering. Each hop costs a round trip. */
private object Hopping extends Enumeration {
  val Never, WhileFewPass, Always = Value
}

private final class WebDatasetDecoder(request: ScanRequest, schema: TextSchema, hopping: Hopping.Value)
    extends Decoder {
  import WebDatasetDecoder._

  @transient private lazy val passesIn = FinishedRows.testOfDrafts(request)

  override def prepare(part: FilePart, input: PartInput): PreparedPart = {
    val file = part.file
    if (hopping == Hopping.Never) {
      val stored = input.stream(file)
      () => {
        val samples = new Samples(input.closeWithPart(new Tar(stored)), file, isHopping = () => false)
        new FinishedRows(samples, _ => true, request, input, batchRows = 1)
      }
    } else { () =>
      val stored = new SparseStream(input, file, ByteRange(0, file.size))
      val samples = new Samples(input.closeWithPart(new Tar(stored)), file, () => !stored.isReadingAhead)
      val passes = if (hopping == Hopping.Always) passesIn(part) else steering(stored, passesIn(part))
      new FinishedRows(samples, passes, request, input, batchRows = SparseRowsAhead)
    }
  }

  /** The same test, which also makes the stream read ahead while rows pass, and hop again once they do not. */
  private def steering(stored: SparseStream, passes: InternalRow => Boolean): InternalRow => Boolean = {
    var lead = 0
    row => {
      val isKept = passes(row)
      lead = if (isKept) math.min(lead + 1, 2 * TellingLead) else math.max(lead - 1, 0)
      if (lead >= TellingLead) stored.readAhead() else if (lead == 0) stored.stopReadingAhead()
      isKept
    }
  }

  private final class Samples(tar: Tar, file: DataFile, isHopping: () => Boolean) extends Iterator[PendingRow] {
    private val columns = request.columns
    private val (keyAt, urlAt) = (columns.fieldNames.indexOf(Key), columns.fieldNames.indexOf(Url))
    private val url = UTF8String.fromString(file.path)
    private val setters = mutable.Map.empty[String, (PendingRow, TarMember) => Unit]
    private val fields = tar.files.flatMap { member =>
      Members.keyAndColumn(member.path).iterator.map { case (key, column) => Field(member, key, column) }
    }
    private var sampleBytes = 0L
    private var ahead = nextMember()

    override def hasNext: Boolean = ahead.nonEmpty

    override def next(): PendingRow = {
      val draft = new PendingRow(request.fieldCount)
      val key = ahead.get.key
      val seen = mutable.Set.empty[String]
      sampleBytes = 0
      if (keyAt >= 0) draft.values(keyAt) = UTF8String.fromString(key)
      if (urlAt >= 0) draft.values(urlAt) = url
      while (ahead.exists(_.key == key)) {
        val Field(member, _, column) = ahead.get
        if (!seen.add(column)) throw new IOException(s"it has two members '${member.path}'")
        setters.getOrElseUpdate(column, setter(column))(draft, member)
        ahead = nextMember()
      }
      draft
    }

    private def nextMember(): Option[Field] = if (fields.hasNext) Some(fields.next()) else None

    private def setter(column: String): (PendingRow, TarMember) => Unit = {
      val index = columns.fieldNames.indexOf(column)
      def dataType = columns(index).dataType
      def content(member: TarMember): Array[Byte] = {
        MemoryLimits.checkValue(sampleBytes + member.range.length, file.size)
        val bytes = Members.unpacked(column, tar.read(member))
        sampleBytes += bytes.length
        bytes
      }
      if (!schema.dropsOthers && !schema.fields.fieldNames.contains(column))
        throw MediaErrors.unknownMember(file.path, schema.unknownColumn(column))
      if (index < 0) (_, _) => ()
      else if (!Members.holdsBytes(column, dataType)) {
        val decode = Members.decoder(schema, column)
        (draft, member) => draft.values(index) = Members.naming(member.path)(decode(content(member)))
      } else {
        val liesInFile = !tar.isCompressed && Members.isVerbatim(column)
        (draft, member) =>
          if (liesInFile && isHopping())
            draft.setMedia(draft.values, index, dataType, member.path, Blob(file, member.range))
          else PendingRow.setMedia(draft.values, index, dataType, member.path)(_(_) = content(member))
      }
    }
  }
}

private object WebDatasetDecoder {
  val Key = "__key__"
  val Url = "__url__"

  private val SparseRowsAhead = 4

  /** A member, as the value of one column in the sample with this key. */
  private final case class Field(member: TarMember, key: String, column: String)

  /** The stream reads ahead once so many more of the recent rows have passed than have failed. */
  private val TellingLead = 3
}
