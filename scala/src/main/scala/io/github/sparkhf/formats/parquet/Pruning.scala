package io.github.sparkhf.formats.parquet

import java.io.ByteArrayInputStream
import java.io.InputStream

import org.apache.parquet.format.ColumnIndex
import org.apache.parquet.format.Encoding
import org.apache.parquet.format.OffsetIndex
import org.apache.parquet.format.PageLocation
import org.apache.spark.sql.types._

import io.github.sparkhf.common.Collections
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.filter.FilterValues
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.RangeStream
import io.github.sparkhf.prefetch.Slice
import io.github.sparkhf.types.Casts

/** The bytes to read of a column chunk. `pageRows` gives each page's first row if some pages are left out. */
private final case class ChunkPlan(ranges: Seq[ByteRange], pageRows: Option[Seq[Long]]) {
  def bytes: Long = ranges.map(_.length).sum
}

/** The rows to read of a row group, with a chunk for each reader of the projection. */
private final case class GroupPlan(group: RowGroup, rows: RowRanges, chunks: Seq[ChunkPlan]) {
  lazy val bytes: Long = chunks.map(_.bytes).sum
}

/** Chooses the row groups and pages that may hold rows which pass the condition. */
private final class Pruning(footer: Footer, projection: Projection, columns: StructType, condition: Condition) {
  import Pruning._

  /** For each column that is tested: its statistics, or what is known without any. */
  private val tested: Map[ColumnPath, Either[Bounds, ColumnBounds]] = condition.columns.map { path =>
    path -> (projection.nodeAt(path) match {
      case None => Left(Bounds.OnlyNull)
      case Some(leaf: SchemaNode.Leaf)
          if FilterValues.typeAt(columns, path).exists(keepsOrder(leaf.kind.sparkType, _)) =>
        Right(new ColumnBounds(footer, leaf, isNested = path.size > 1))
      case _ => Left(Bounds.Unknown)
    })
  }.toMap

  private val read = projection.readers.map(_.leaf.column)
  private val testedColumns = tested.values.collect {
    case Right(bounds) if bounds.trustsPages => bounds.column
  }.toVector

  /** @param fetch gives bytes of the page index */
  def plan(groups: Seq[RowGroup], fetch: ByteRange => Slice): Seq[GroupPlan] = {
    val candidates = groups.filter(group => condition.mayMatch(tested(_).fold(identity, _.of(group))))
    val indexed = candidates.filter(isWorthIndexing)
    val spans = indexed.flatMap(group =>
      testedColumns.map(columnIndexAt(group, _)) ++ (read ++ testedColumns).map(offsetIndexAt(group, _))
    )
    lazy val start = spans.map(_.start).min
    lazy val index = fetch(ByteRange(start, spans.map(_.end).max))
    def open(range: ByteRange): InputStream =
      new ByteArrayInputStream(index.bytes, index.offset + (range.start - start).toInt, range.length.toInt)

    val isIndexed = indexed.toSet
    candidates.map(group => if (isIndexed(group)) byPage(group, open) else whole(group)).filter(_.rows.ranges.nonEmpty)
  }

  /** Where the file lists the pages of the columns that are read, or nothing if it does not. */
  def offsetIndexes(group: RowGroup): Seq[ByteRange] =
    if (read.forall(group.chunks(_).isSetOffset_index_offset)) read.map(offsetIndexAt(group, _)) else Nil

  /** The pages that hold the plan's rows. `index` gives the bytes of `offsetIndexes`. */
  def pagesFor(plan: GroupPlan, index: RangeStream): Seq[ChunkPlan] = read.map { column =>
    val listed = index.take(offsetIndexAt(plan.group, column).length.toInt)
    val pages = pagesIn(new ByteArrayInputStream(listed.bytes, listed.offset, listed.length), plan.group)
    chunkFor(plan.rows, plan.group, column, pages)
  }

  private def whole(group: RowGroup): GroupPlan =
    GroupPlan(group, RowRanges.all(group.rows), read.map(column => ChunkPlan(Seq(group.range(column)), None)))

  private def isWorthIndexing(group: RowGroup): Boolean =
    testedColumns.nonEmpty && testedColumns.forall(group.chunks(_).isSetColumn_index_offset) &&
      (read ++ testedColumns).forall(group.chunks(_).isSetOffset_index_offset) &&
      read.map(group.range(_).length).sum >= MinBytesForIndex

  private def byPage(group: RowGroup, open: ByteRange => InputStream): GroupPlan = {
    def pages(column: Int) = pagesIn(open(offsetIndexAt(group, column)), group)
    val pageBounds = tested.collect {
      case (path, Right(bounds)) if bounds.trustsPages =>
        val index = Thrift.read(new ColumnIndex, open(columnIndexAt(group, bounds.column)))
        path -> pages(bounds.column).zipWithIndex.map { case ((page, end), number) =>
          (page.getFirst_row_index, end) -> bounds.of(index, number, end - page.getFirst_row_index)
        }
    }
    val everything = RowRanges.all(group.rows)
    val rows = condition.fold[RowRanges](
      everything,
      test =>
        pageBounds.get(test.column).fold(everything) { all =>
          RowRanges.of(all.collect { case (range, bounds) if test.admits(bounds) => range })
        }
    )(_.intersect(_), _.union(_))

    if (rows == everything) whole(group)
    else GroupPlan(group, rows, read.map(column => chunkFor(rows, group, column, pages(column))))
  }

  /** Each page, with the row after its last. */
  private def pagesIn(offsetIndex: InputStream, group: RowGroup): Vector[(PageLocation, Long)] = {
    val locations = Collections.fromJava(Thrift.read(new OffsetIndex, offsetIndex).getPage_locations)
    locations.zip(locations.drop(1).map(_.getFirst_row_index) :+ group.rows)
  }

  private def chunkFor(
      rows: RowRanges,
      group: RowGroup,
      column: Int,
      pages: Vector[(PageLocation, Long)]
  ): ChunkPlan = {
    val dictionary = ByteRange(group.range(column).start, pages.head._1.getOffset)
    val kept = pages.collect { case (page, end) if rows.overlaps(page.getFirst_row_index, end) => page }
    val ranges = kept.map(page => ByteRange(page.getOffset, page.getOffset + page.getCompressed_page_size))
    val needsDictionary =
      pages.take(dictionaryPages(group, column, pages.size)).exists(page => kept.headOption.contains(page._1))
    ChunkPlan(if (needsDictionary) dictionary +: ranges else ranges, Some(kept.map(_.getFirst_row_index)))
  }

  /** How many pages from the start may use the dictionary. Writers give it up once it is as large as a page. */
  private def dictionaryPages(group: RowGroup, column: Int, pages: Int): Int = {
    val counts = group.pageCounts(column)
    if (!footer.hasDictionaryPagesFirst || counts.map(_._2).sum != pages) pages
    else counts.collect { case (Encoding.PLAIN_DICTIONARY | Encoding.RLE_DICTIONARY, count) => count.toInt }.sum
  }
}

private object Pruning {

  /** For less, the page index saves too little to be worth a request. */
  private val MinBytesForIndex = 32 * 1024L

  private def keepsOrder(stored: DataType, wanted: DataType): Boolean =
    Casts.keepsValues(stored, wanted) || stored == FloatType && wanted == DoubleType

  private def columnIndexAt(group: RowGroup, column: Int): ByteRange = {
    val chunk = group.chunks(column)
    ByteRange(chunk.getColumn_index_offset, chunk.getColumn_index_offset + chunk.getColumn_index_length)
  }

  private def offsetIndexAt(group: RowGroup, column: Int): ByteRange = {
    val chunk = group.chunks(column)
    ByteRange(chunk.getOffset_index_offset, chunk.getOffset_index_offset + chunk.getOffset_index_length)
  }
}
