package io.github.sparkhf.formats.media

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.archive.Zip
import io.github.sparkhf.archive.ZipListings
import io.github.sparkhf.common.Cache
import io.github.sparkhf.errors.BadData
import io.github.sparkhf.errors.MediaErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** A part is a media file, a stretch of a zip archive, or a share of the rows of a metadata file. */
private final class MediaFolderDecoder(
    request: ScanRequest,
    format: String,
    column: String,
    labels: Option[Labels],
    metadata: Option[MetadataRows]
) extends Decoder {
  private val mediaAt = request.columns.fieldNames.indexOf(column)
  private val labelAt = request.columns.fieldNames.indexOf(MediaFolderReader.LabelColumn)

  @transient private lazy val passesIn = FinishedRows.testOfDrafts(request)

  override def lookahead: Int = 256

  // A media file is prepared on another thread, so it is tested here. A bad one is left to fail in its turn.
  override def mayHaveRows(part: FilePart): Boolean =
    request.keepsAll || metadata.exists(_.describes(part.file)) || Zip.isZip(part.file.name) ||
      BadData.orNone(passesIn(part)(onlyDraft(part).row)).getOrElse(true)

  // A part of many rows plans its downloads in its turn. Earlier, it would take the budget from the part being read.
  override def prepare(part: FilePart, input: PartInput): PreparedPart =
    if (metadata.exists(_.describes(part.file))) { () =>
      val (firstIndex, drafts) = metadata.get.drafts(part, input, request)
      new FinishedRows(drafts, passesIn(part), request, input, firstIndex)
    } else if (Zip.isZip(part.file.name)) { () =>
      val members = ZipListings(input.source, part.file, input.traffic).filter(Item(part.file, _).isMedia(format))
      // Cut by count, not by offset, since the order of the rows is not that of the bytes.
      val (first, end) = MetadataRows.shareOf(members.size.toLong, part)
      val drafts = members.iterator.slice(first.toInt, end.toInt).map(m => draft(Item(part.file, m), part))
      new FinishedRows(drafts, passesIn(part), request, input, first)
    } else {
      val rows = new FinishedRows(Iterator.single(onlyDraft(part)), _ => true, request, input)
      () => rows
    }

  private def onlyDraft(part: FilePart): PendingRow = {
    val only = draft(Item(part.file), part)
    if (request.rowIndex) only.values(request.columns.size) = 0L
    only
  }

  private def draft(item: Item, part: FilePart): PendingRow = {
    val draft = new PendingRow(request.fieldCount)
    if (mediaAt >= 0) draft.setMedia(draft.values, mediaAt, request.columns(mediaAt).dataType, item.path, item.blob)
    for (known <- labels if labelAt >= 0 && known.splits(part.split); name <- item.label)
      draft.values(labelAt) = known.value(name, item.path)
    draft
  }
}

/** @param splits those whose files have labels */
private final case class Labels(dataType: DataType, names: Seq[String], splits: Set[String]) {
  private val indices = names.zipWithIndex.toMap

  def value(folder: String, path: String): Any = {
    def index = indices.getOrElse(
      folder,
      throw MediaErrors.undeclaredLabel(path, folder, names)
    )
    dataType match {
      case LongType => index.toLong
      case IntegerType => index
      case StringType => UTF8String.fromString(folder)
      case _ => throw MediaErrors.wrongLabelType()
    }
  }
}

/**
 * Turns the rows of metadata files into drafts. Travels to executors.
 *
 * @param blobs
 *   by path; none if the query wants no bytes
 */
private final class MetadataRows(
    files: Map[String, DataFile],
    source: FileSource,
    columns: MetadataColumns,
    stored: StructType,
    decoder: Decoder,
    counter: Decoder,
    shared: SharedMetadata,
    blobs: Option[Broadcast[Map[String, Blob]]]
) extends Serializable {
  import MetadataRows._

  def describes(file: DataFile): Boolean = files.contains(file.path)

  /** The index of the part's first row among those that the file has for its split, and the rows. */
  def drafts(part: FilePart, input: PartInput, request: ScanRequest): (Long, Iterator[PendingRow]) = {
    val file = files(part.file.path)
    def rowsOf(decoder: Decoder): Iterator[InternalRow] =
      decoder.prepare(FilePart(file, part.split, 0, file.size), input.beside(source)).rows()
    val all = rowsOf(decoder)
    val (first, end) =
      if (part.isWhole) (0L, Long.MaxValue)
      else shareOf(rowCounts.get((source.id, file.path))(rowsOf(counter).foldLeft(0L)((count, _) => count + 1)), part)
    val copy = columns.copier(request.columns, stored, setMedia(file))
    val ofSplit = shared.rows.get((part.split, file.path))
    val drafts = Iterator.iterate(0L)(_ + 1).takeWhile(_ < end && all.hasNext).flatMap { index =>
      val row = all.next()
      if (index < first || ofSplit.exists(!_.get(index.toInt))) Iterator.empty
      else {
        val draft = new PendingRow(request.fieldCount)
        copy(draft, row, draft.values)
        Iterator.single(draft)
      }
    }
    (ofSplit.fold(first)(_.get(0, first.toInt).cardinality.toLong), drafts)
  }

  private def setMedia(
      file: DataFile
  )(draft: PendingRow, into: Array[Any], index: Int, dataType: DataType, name: String): Unit =
    if (name.nonEmpty) {
      val path = locate(file, name).getOrElse {
        throw MediaErrors.fileNameOutsideFolder(file.path, name)
      }
      def blob = blobs.flatMap(_.value.get(path)).getOrElse {
        throw MediaErrors.namedFileNotFound(file.path, name, path)
      }
      draft.setMedia(into, index, dataType, path, blob)
    }
}

private object MetadataRows {
  private val rowCounts = new Cache[(String, String), Long](maxWeight = 10000)

  /** Of so many rows, the first of the part and the one after its last. */
  def shareOf(rows: Long, part: FilePart): (Long, Long) = {
    def rowAt(offset: Long) = (BigInt(rows) * offset / math.max(part.file.size, 1L)).toLong
    (rowAt(part.start), rowAt(part.end))
  }

  /** The path in the dataset of a file that the metadata file names. */
  def locate(metadata: DataFile, name: String): Option[String] = within(name).map(Item(metadata).folder + _)

  /** The name as a plain relative path, unless it is absolute, an address, or leads out of its folder. */
  private def within(name: String): Option[String] = {
    val slashed = name.replace('\\', '/')
    val start = if (slashed.startsWith("/") || slashed.contains(":/")) None else Some(Vector.empty[String])
    slashed
      .split('/')
      .foldLeft(start) {
        case (segments, "" | ".") => segments
        case (segments, "..") => segments.filter(_.nonEmpty).map(_.init)
        case (segments, segment) => segments.map(_ :+ segment)
      }
      .map(_.mkString("/"))
  }
}
