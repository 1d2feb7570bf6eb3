package io.github.sparkhf.formats.media

import java.io.InputStream

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.archive.ZipMember
import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.formats.api.EarlyTest
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.ScanRequest
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.MemoryLimits
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.RangeStream
import io.github.sparkhf.prefetch.Streams
import io.github.sparkhf.store.DataFile

/** Where the bytes of a media value are: a file, a stretch of one, or a member of a zip archive. */
final case class Blob(file: DataFile, range: ByteRange, member: Option[ZipMember] = None) {

  /** `stored` gives the bytes of `range`. */
  def read(stored: InputStream): Array[Byte] = {
    for (packed <- member if packed.size > packed.storedSize) MemoryLimits.checkValue(packed.size, packed.storedSize)
    val content = member.map(_.open(stored)).getOrElse(stored)
    try Streams.bytes(content, member.fold(range.length)(_.size))
    finally content.close()
  }
}

object Blob {
  def whole(file: DataFile): Blob = Blob(file, ByteRange(0, file.size))
}

/** A row whose media have their paths but not yet their bytes. */
final class PendingRow(size: Int) {
  val values: Array[Any] = new Array[Any](size)
  private[media] val row: InternalRow = new GenericInternalRow(values)
  private[media] val holes = mutable.ArrayBuffer.empty[PendingBlob]

  /** A media value whose bytes are fetched if the row passes the filters. */
  def setMedia(into: Array[Any], index: Int, dataType: DataType, path: String, blob: => Blob): Unit =
    PendingRow.setMedia(into, index, dataType, path) { (fields, at) =>
      fields(at) = Array.emptyByteArray
      holes += new PendingBlob(fields, at, () => blob)
    }
}

object PendingRow {

  /** Sets `into(index)` to a `struct<bytes, path>`, or to what the query keeps of one. */
  def setMedia(into: Array[Any], index: Int, dataType: DataType, path: String)(
      setBytes: (Array[Any], Int) => Unit
  ): Unit =
    dataType match {
      case struct: StructType =>
        val fields = new Array[Any](struct.size)
        for (at <- fields.indices) setMedia(fields, at, struct(at).dataType, path)(setBytes)
        into(index) = new GenericInternalRow(fields)
      case BinaryType => setBytes(into, index)
      case _ => into(index) = UTF8String.fromString(path)
    }

  /** Whether a column of the type can take a media value: as the usual struct, as its bytes, or as its path. */
  def canHoldMedia(dataType: DataType): Boolean = dataType match {
    case struct: StructType => struct.forall(field => field.dataType == BinaryType || field.dataType == StringType)
    case _ => dataType == BinaryType || dataType == StringType
  }

  def wantsBytes(dataType: DataType): Boolean = dataType match {
    case struct: StructType => struct.exists(field => wantsBytes(field.dataType))
    case array: ArrayType => wantsBytes(array.elementType)
    case _ => dataType == BinaryType
  }
}

private final class PendingBlob(val into: Array[Any], val index: Int, locate: () => Blob) {
  lazy val blob: Blob = locate()
  var stored: RangeStream = _
}

/**
 * Drops the drafts that fail the query's filters, and fetches the bytes of the others ahead of their turn. The first
 * downloads are planned at once.
 *
 * @param firstIndex
 *   of the first draft, within its file
 * @param batchRows
 *   how many drafts are planned together. The prefetcher bounds the bytes
 */
final class FinishedRows(
    drafts: Iterator[PendingRow],
    passes: InternalRow => Boolean,
    request: ScanRequest,
    input: PartInput,
    firstIndex: Long = 0L,
    batchRows: Int = 1024
) extends Iterator[InternalRow] {
  private var index = firstIndex
  private val passing = drafts.filter { draft =>
    if (request.rowIndex) draft.values(request.columns.size) = index
    index += 1
    passes(draft.row)
  }
  // Under a filter, Spark may yet drop some of these rows.
  private var allowed = request.limit match {
    case Some(limit) if request.keepsAll => limit.toLong
    case _ => Long.MaxValue
  }
  private val planned = mutable.Queue.empty[PendingRow]

  planMore()

  override def hasNext: Boolean = {
    if (planned.size < batchRows) planMore()
    planned.nonEmpty
  }

  override def next(): InternalRow = {
    if (!hasNext) throw new NoSuchElementException
    val draft = planned.dequeue()
    for (hole <- draft.holes) hole.into(hole.index) = hole.blob.read(hole.stored)
    draft.row
  }

  private def planMore(): Unit = {
    val byFile = mutable.LinkedHashMap.empty[DataFile, mutable.ArrayBuffer[PendingBlob]]
    val goal = planned.size + batchRows
    while (planned.size < goal && allowed > 0 && passing.hasNext) {
      val draft = passing.next()
      for (hole <- draft.holes) byFile.getOrElseUpdate(hole.blob.file, mutable.ArrayBuffer.empty) += hole
      planned += draft
      allowed -= 1
    }
    for ((file, holes) <- byFile) {
      val streams = input.plan(file, holes.toVector.map(hole => Seq(Seq(hole.blob.range)))).flatten
      for ((hole, stream) <- holes.zip(streams)) hole.stored = stream
    }
  }
}

object FinishedRows {

  /** The request's filters without their terms on bytes, which a draft cannot answer. */
  def testOfDrafts(request: ScanRequest): FilePart => InternalRow => Boolean =
    EarlyTest.of(request, _.forall(!readsBytes(request.columns, _))) match {
      case Some(test) => test.in
      case None => _ => _ => true
    }

  private def readsBytes(dataType: DataType, path: ColumnPath): Boolean = (dataType, path) match {
    case (list: ArrayType, _) => readsBytes(list.elementType, path)
    case (struct: StructType, name :: rest) => struct.exists(f => f.name == name && readsBytes(f.dataType, rest))
    case _ => PendingRow.wantsBytes(dataType)
  }
}
