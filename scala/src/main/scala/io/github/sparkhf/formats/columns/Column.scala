package io.github.sparkhf.formats.columns

import java.math.BigInteger
import java.math.{BigDecimal => JavaDecimal}

import org.apache.spark.sql.types.BinaryType
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.types.Decimal
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarArray
import org.apache.spark.sql.vectorized.ColumnarMap
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.types.Values

/**
 * One column of a batch, refilled for each batch. A single class serves every type, so Spark's calls to it inline.
 *
 * @param children
 *   the fields of a struct, the element of an array, or the key and value of a map
 */
final class Column(dataType: DataType, val values: Values, val children: Array[Column]) extends ColumnVector(dataType) {
  private lazy val variantParts = Array.tabulate(2) { part =>
    val view = new Column(BinaryType, values, Array.empty)
    view.variantPart = part
    view
  }

  /** If this is one of the two binary children that Spark asks a variant column for, which. */
  private var variantPart = -1

  var nulls: Array[Boolean] = Array.emptyBooleanArray
  var nullCount: Int = 0

  /** For arrays and maps, where each one's elements start, and then where the last ends. */
  var starts: Array[Int] = Array.emptyIntArray

  /** Makes room to mark so many slots, forgetting the old marks. */
  def reserveNulls(slots: Int): Unit = if (nulls.length < slots) nulls = new Array[Boolean](slots + slots / 4)

  override def close(): Unit = ()

  override def hasNull: Boolean = nullCount > 0

  override def numNulls: Int = nullCount

  override def isNullAt(row: Int): Boolean = nullCount > 0 && (nulls.length == 0 || nulls(row))

  override def getBoolean(row: Int): Boolean = getLong(row) != 0

  override def getByte(row: Int): Byte = getLong(row).toByte

  override def getShort(row: Int): Short = getLong(row).toShort

  override def getInt(row: Int): Int = getLong(row).toInt

  // Spark copies arrays of numbers in bulk, without asking which are null.
  override def getLong(row: Int): Long = if (row < values.numbers.length) values.numbers(row) else 0L

  override def getFloat(row: Int): Float = Values.toFloat(getLong(row))

  override def getDouble(row: Int): Double = Values.toDouble(getLong(row))

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else if (precision <= Decimal.MAX_LONG_DIGITS) Decimal.createUnsafe(values.numbers(row), precision, scale)
    else Decimal(new JavaDecimal(new BigInteger(values.bytes(row)), scale), precision, scale)

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromBytes(values.buffers(row), values.offsets(row), values.lengths(row))

  override def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null
    else if (variantPart < 0) values.bytes(row)
    else PackedVariants.part(values, row, variantPart)

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), starts(row), starts(row + 1) - starts(row))

  override def getMap(row: Int): ColumnarMap =
    if (isNullAt(row)) null else new ColumnarMap(children(0), children(1), starts(row), starts(row + 1) - starts(row))

  override def getChild(ordinal: Int): ColumnVector =
    if (children.length > 0) children(ordinal) else variantParts(ordinal)
}

object Column {
  def apply(dataType: DataType, children: Seq[Column] = Nil): Column =
    new Column(dataType, new Values, children.toArray)

  /** Null in every row of any batch: it has nulls, and no marks to say which. */
  def allNull(dataType: DataType): Column = {
    val column = dataType match {
      case struct: StructType => Column(struct, struct.map(field => allNull(field.dataType)))
      case _ => Column(dataType)
    }
    column.nullCount = Int.MaxValue
    column
  }
}
