package io.github.sparkhf.read.scan

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.connector.read.PartitionReaderFactory
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.RowFilter
import io.github.sparkhf.formats.api._
import io.github.sparkhf.store.FileSource

/** What a task needs to name its dataset, in errors and in `_metadata`. */
private final case class Origin(name: String, commit: Option[String], config: String, format: String)

/**
 * Reads partitions. Batches pass straight from the decoder to Spark, unless the option `filters`, a slice, a sample or
 * `_metadata` has to be applied to each row. Travels to executors.
 *
 * @param limit
 *   the query's, which may not reach the decoder
 */
private final class HuggingFaceReaderFactory(
    val source: FileSource,
    origin: Origin,
    decoder: Decoder,
    val request: ScanRequest,
    filter: Condition,
    picking: LateFilter,
    metadata: Option[ProvenanceColumn],
    limit: Option[Int],
    isColumnar: Boolean
) extends PartitionReaderFactory {

  /** Whether `row_index` comes from counting, which needs every row of whole files. */
  def countsRows: Boolean = (metadata.exists(_.hasRowIndex) || picking.picksRows) && !request.rowIndex

  override def supportColumnarReads(partition: InputPartition): Boolean = isColumnar

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
    open(partition)((_, prepared) => prepared.asInstanceOf[BatchedPart].batches())

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] = open(partition)(rows)

  /** The number of rows in each piece, up to its `take`. */
  def countRows(partition: HuggingFacePartition): Vector[Long] = {
    val reader = open(partition) { (piece, prepared) =>
      Iterator.single(prepared match {
        case batched: BatchedPart if filter == Condition.Always && piece.take == Long.MaxValue =>
          batched.batches().map(_.numRows.toLong).sum
        case _ => rows(piece, prepared).foldLeft(0L)((count, _) => count + 1)
      })
    }
    try Iterator.continually(reader).takeWhile(_.next()).map(_.get).toVector
    finally reader.close()
  }

  private def open[A](partition: InputPartition)(decode: (PartRows, PreparedPart) => Iterator[A]): PartitionReader[A] =
    new PartitionDecoder(
      partition.asInstanceOf[HuggingFacePartition].pieces,
      source,
      origin,
      decoder,
      limit.nonEmpty,
      decode
    )

  private def rows(piece: PartRows, prepared: PreparedPart): Iterator[InternalRow] = {
    val isPlain = filter == Condition.Always && piece == PartRows(piece.part) && !picking.picksRows && metadata.isEmpty
    if (isPlain) prepared.rows() else chosenRows(piece, prepared.rows())
  }

  /** Applies the option `filters`, then the slice, then the sample, and adds `_metadata`. */
  private def chosenRows(piece: PartRows, all: Iterator[InternalRow]): Iterator[InternalRow] = {
    val passes = new RowFilter(filter, request.columns)
    // The latest row's index in its file, and how many rows have passed the filter.
    var index = -1L
    var passed = 0L
    val afterSkipped = all.filter { row =>
      index = if (request.rowIndex) row.getLong(request.columns.size) else index + 1
      val isPassing = passes(row)
      if (isPassing) passed += 1
      isPassing && passed > piece.skip
    }
    // The count is tested first, so that nothing is decoded beyond the slice's last row.
    val sliced = Iterator
      .continually(afterSkipped)
      .takeWhile(rows => passed - piece.skip < piece.take && rows.hasNext)
      .map(_.next())
    val picked = picking.picksIn(piece.part.file.path) match {
      case Some(picks) => sliced.filter(_ => picks(index))
      case None => sliced
    }
    metadata.map(_.joinedIn(piece.part)) match {
      case Some(join) => picked.map(join(_, index))
      case None => picked
    }
  }
}

private object HuggingFaceReaderFactory {

  /** @param pushed the query's filters, which only prune */
  def apply(
      dataset: LoadedDataset,
      output: StructType,
      pushed: Condition,
      limit: Option[Int],
      late: LateFilter = LateFilter()
  ): HuggingFaceReaderFactory = {
    val (reader, filter, snapshot) = (dataset.reader, dataset.filter, dataset.snapshot)
    val (hidden, data) = output.partition(field => field.name == dataset.metadataName)
    val origin = Origin(snapshot.name, snapshot.commit, dataset.config, dataset.format)
    val metadata = hidden.headOption.map(field => new ProvenanceColumn(field, origin))
    val wantsRowIndex = metadata.exists(_.hasRowIndex) || late.picksRows
    val filterOnly = filter.columns.map(_.head) -- data.map(_.name)
    val columns = StructType(data ++ reader.schema.filter(field => filterOnly(field.name)))

    // Rows may be dropped early only where nothing counts them later.
    val countsRows = wantsRowIndex && !reader.indexesRows
    val onData = pushed.ignoring(column => hidden.exists(_.name == column))
    val condition = if (countsRows) Condition.Always else if (dataset.isSliced) filter else filter.and(onData)
    val keepsAll = filter == Condition.Always && !dataset.isSliced && !late.picksRows
    val test = if (countsRows || dataset.isSliced || late == LateFilter()) None else Some(new LateTest(late, metadata))
    val decoderLimit = if (keepsAll) limit else None
    val request = ScanRequest(columns, condition, decoderLimit, wantsRowIndex && reader.indexesRows, test)

    val isColumnar = reader.isColumnar && keepsAll && metadata.isEmpty
    new HuggingFaceReaderFactory(
      snapshot.source,
      origin,
      reader.decoder(request),
      request,
      filter,
      late.copy(terms = Nil),
      metadata,
      limit,
      isColumnar
    )
  }
}
