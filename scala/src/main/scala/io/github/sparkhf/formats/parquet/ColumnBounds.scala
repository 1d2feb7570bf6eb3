package io.github.sparkhf.formats.parquet

import java.nio.ByteBuffer

import scala.util.Try

import org.apache.parquet.format.ColumnIndex
import org.apache.parquet.format.Statistics
import org.apache.parquet.format.Type
import org.apache.spark.sql.types.DoubleType
import org.apache.spark.sql.types.FloatType
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch

import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.FilterValues
import io.github.sparkhf.formats.columns.Column
import io.github.sparkhf.prefetch.Slice

/** What the statistics of a column outside any list say about its presented values. For one thread. */
private final class ColumnBounds(footer: Footer, leaf: SchemaNode.Leaf, isNested: Boolean) {
  private val trust = footer.trustIn(leaf, isNested)
  private val kind = leaf.kind
  private val vector = Column(kind.sparkType)
  private val row = new ColumnarBatch(Array[ColumnVector](vector), 1).getRow(0)
  private val get = FilterValues.getter(kind.sparkType)
  private val isOrdered = kind.order == LeafType.Signed || kind.order == LeafType.ByType && footer.hasTypeOrder

  // Statistics leave NaN out, and do not say whether there was any.
  private val mayHoldNaN = kind.sparkType == FloatType || kind.sparkType == DoubleType

  def column: Int = leaf.column

  /** Whether the writer's page index can be used. */
  def trustsPages: Boolean = trust == Trust.Full

  /** The number of nulls, if it is known. */
  def nulls(group: RowGroup): Option[Long] = statistics(group).collect {
    case stated
        if trust == Trust.Full && stated.isSetNull_count && 0 <= stated.getNull_count && stated.getNull_count <= group.rows =>
      stated.getNull_count
  }

  def of(group: RowGroup): Bounds = statistics(group) match {
    case None => Bounds.Unknown
    case Some(stated) =>
      val (min, max) =
        if (stated.isSetMin_value || kind.order != LeafType.Signed) (stated.getMin_value, stated.getMax_value)
        else (stated.getMin, stated.getMax)
      val nullCount = nulls(group)
      if (nullCount.contains(group.rows) && min == null) Bounds.OnlyNull else bounds(min, max, !nullCount.contains(0L))
  }

  /** The largest or smallest value, if the statistics give a value that the row group really holds. */
  def extreme(group: RowGroup, isMax: Boolean): Option[Any] = {
    // Writers may shorten byte strings, and need not say so.
    val isExact = trust == Trust.Full && statistics(group).exists(isMarkedExact(_, isMax).getOrElse(!kind.isBytes))
    if (!isExact) None else if (isMax) of(group).max else of(group).min
  }

  def of(index: ColumnIndex, page: Int, rows: Long): Bounds = {
    val nullCount = Option(index.getNull_counts).map(_.get(page).longValue)
    def bytes(buffer: ByteBuffer) = { val copy = new Array[Byte](buffer.remaining); buffer.duplicate.get(copy); copy }
    // A writer that has no statistics for a page may call it a page of nulls, with a count that denies it.
    if (index.getNull_pages.get(page)) { if (nullCount.forall(_ == rows)) Bounds.OnlyNull else Bounds.Unknown }
    else bounds(bytes(index.getMin_values.get(page)), bytes(index.getMax_values.get(page)), !nullCount.contains(0L))
  }

  private def statistics(group: RowGroup): Option[Statistics] =
    if (trust == Trust.Ignored) None else Option(group.chunks(column).getMeta_data.getStatistics)

  // By number, since the Parquet library of Spark 3 does not know `is_max_value_exact` and `is_min_value_exact`.
  private def isMarkedExact(stated: Statistics, isMax: Boolean): Option[Boolean] =
    Option(stated.fieldForId(if (isMax) 7 else 8))
      .filter(stated.isSet)
      .map(stated.getFieldValue(_) == java.lang.Boolean.TRUE)

  private def bounds(min: Array[Byte], max: Array[Byte], hasNull: Boolean): Bounds = {
    val ends = for (low <- scalar(min); high <- scalar(max) if FilterValues.ordering.lteq(low, high)) yield (low, high)
    Bounds(ends.map(_._1), ends.map(_._2), hasValue = true, hasNull, mayHoldNaN)
  }

  private def scalar(stored: Array[Byte]): Option[Any] = get.filter(_ => isOrdered && stored != null).flatMap { read =>
    val values = vector.values
    val decoded = Try {
      values.size = 0
      if (kind.stored != Type.BYTE_ARRAY)
        ValueDecoder.plain(kind, Slice(stored, 0, stored.length)).append(values, 1, kind.isBytes)
      else { values.reserve(1, asBytes = true); values.setBytes(0, stored); values.size = 1 }
      kind.conversion(values)
      read(row, 0)
    }
    decoded.toOption.filter(Bounds.exactly(_).hasValue)
  }
}
