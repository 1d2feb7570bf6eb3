package io.github.sparkhf.formats.parquet

import java.nio.ByteBuffer

import scala.util.Try

import org.apache.parquet.format.ColumnIndex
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
private final class ColumnBounds(leaf: SchemaNode.Leaf, hasTypeOrder: Boolean) {
  private val kind = leaf.kind
  private val vector = Column(kind.sparkType)
  private val row = new ColumnarBatch(Array[ColumnVector](vector), 1).getRow(0)
  private val get = FilterValues.getter(kind.sparkType)
  private val isOrdered = kind.order == LeafType.Signed || kind.order == LeafType.ByType && hasTypeOrder

  // Statistics leave NaN out, and do not say whether there was any.
  private val mayHoldNaN = kind.sparkType == FloatType || kind.sparkType == DoubleType

  def column: Int = leaf.column

  def of(group: RowGroup): Bounds = Option(group.chunks(column).getMeta_data.getStatistics).fold(Bounds.Unknown) {
    stats =>
      val (min, max) =
        if (stats.isSetMin_value || kind.order != LeafType.Signed) (stats.getMin_value, stats.getMax_value)
        else (stats.getMin, stats.getMax)
      val nulls = Some(stats.getNull_count).filter(_ >= 0 && stats.isSetNull_count)
      if (nulls.contains(group.rows) && min == null) Bounds.OnlyNull else bounds(min, max, !nulls.contains(0L))
  }

  def of(index: ColumnIndex, page: Int): Bounds = {
    val nulls = Option(index.getNull_counts).map(_.get(page).longValue)
    def bytes(buffer: ByteBuffer) = { val copy = new Array[Byte](buffer.remaining); buffer.duplicate.get(copy); copy }
    // A writer that has no statistics for a page may call it a page of nulls, with a count that denies it.
    if (index.getNull_pages.get(page)) { if (nulls.forall(_ > 0)) Bounds.OnlyNull else Bounds.Unknown }
    else bounds(bytes(index.getMin_values.get(page)), bytes(index.getMax_values.get(page)), !nulls.contains(0L))
  }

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
