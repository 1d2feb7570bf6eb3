package io.github.sparkhf.write.rewrite

import java.io.DataInputStream
import java.io.DataOutputStream
import java.util.BitSet

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.compat.RowBytes
import io.github.sparkhf.formats.parquet.RowGroup

/**
 * The row edits of one file. New values are kept column by column, since each column of a Parquet file is rewritten by
 * itself.
 *
 * @param columns
 *   those that an update gives
 */
private final class EditList(columns: StructType) extends AutoCloseable {
  val deleted = new BitSet
  val updated = new BitSet

  private val spool = new Spool
  private val types = columns.map(_.dataType).toArray
  private val tapes = types.map(_ => new Tape(spool))
  private val outputs = tapes.map(new DataOutputStream(_))
  private lazy val packers = {
    val byType = types.distinct.map(dataType => dataType -> RowBytes.packer(new StructType().add("value", dataType)))
    types.map(byType.toMap)
  }
  private val cell = new GenericInternalRow(1)
  private var heldBytes = 0L

  /** The last row that an edit names, or -1. */
  def lastRow: Int = math.max(deleted.length, updated.length) - 1

  def rowsLeftIn(group: RowGroup): Long =
    group.rows - deleted.get(Math.toIntExact(group.firstRow), Math.toIntExact(group.firstRow + group.rows)).cardinality

  def updatedIn(group: RowGroup): Iterator[Int] = Iterator
    .iterate(updated.nextSetBit(Math.toIntExact(group.firstRow)))(row => updated.nextSetBit(row + 1))
    .takeWhile(row => row >= 0 && row < group.firstRow + group.rows)

  def delete(row: Long): Unit = deleted.set(following(row))

  def update(row: Long, values: InternalRow): Unit = {
    updated.set(following(row))
    for (column <- types.indices) {
      cell.update(0, if (values.isNullAt(column)) null else values.get(column, types(column)))
      val bytes = packers(column)(cell)
      outputs(column).writeInt(bytes.length)
      outputs(column).write(bytes)
      heldBytes += bytes.length
    }
    if (heldBytes > EditList.MaxHeldBytes) {
      tapes.foreach(_.flush())
      heldBytes = 0
    }
  }

  /** Nothing if updates do not give the column. */
  def valuesOf(column: String): Option[NewValues] =
    if (columns.fieldNames.contains(column)) Some(new NewValues(tapes(columns.fieldIndex(column)), updated)) else None

  override def close(): Unit = spool.close()

  private def following(row: Long): Int = {
    require(row > lastRow, s"Row $row is edited after row $lastRow")
    Math.toIntExact(row)
  }
}

private object EditList {
  private val MaxHeldBytes = 4L << 20

  def empty: EditList = new EditList(new StructType)
}

/** Finds the new values of one column. It is quick if asked for ascending rows. */
private final class NewValues(tape: Tape, updated: BitSet) {
  private var in: DataInputStream = _
  private var position = Int.MaxValue

  /** A row whose only field is the value that this updated row gets. */
  def at(row: Int): InternalRow = {
    if (row <= position) {
      in = new DataInputStream(tape.play())
      position = -1
    }
    var bytes = Array.emptyByteArray
    while (position < row) {
      position = updated.nextSetBit(position + 1)
      bytes = new Array[Byte](in.readInt())
      in.readFully(bytes)
    }
    RowBytes.unpack(bytes, 1)
  }
}
