package io.github.sparkhf.formats.labels

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.Column
import io.github.sparkhf.formats.labels.LabelPlaces._
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.types.Misfit

/** Puts names in place of the numbers that another decoder gives for `request`. */
private final class LabelNamesDecoder(numbered: Decoder, request: ScanRequest, places: InStruct) extends Decoder {
  private val fields = if (request.rowIndex) request.columns.add("", LongType) else request.columns

  override def lookahead: Int = numbered.lookahead

  override def mayHaveRows(part: FilePart): Boolean = numbered.mayHaveRows(part)

  override def prepare(part: FilePart, input: PartInput): PreparedPart = {
    val namer = new Namer(part.file.path, places, fields)
    numbered.prepare(part, input) match {
      case batched: BatchedPart =>
        new BatchedPart {
          override def batches(): Iterator[ColumnarBatch] = batched.batches().map(namer.inBatch)
        }
      case other =>
        val name = namer.inValue(places, fields)
        () => other.rows().map(name(_).asInstanceOf[InternalRow])
    }
  }
}

/** A test of names, for a decoder that gives numbers. */
private final class LabelNamesTest(ofNames: RowTest, places: InStruct, rowIndex: Boolean) extends RowTest {
  override def early(columns: StructType, canAfford: Set[ColumnPath] => Boolean): Option[EarlyTest] =
    ofNames.early(places.retypeFields(columns, StringType), canAfford).map { test =>
      val fields = if (rowIndex) columns.add("", LongType) else columns
      def in(part: FilePart): InternalRow => Boolean = {
        val (name, passes) = (new Namer(part.file.path, places, fields).inValue(places, fields), test.in(part))
        row => passes(name(row).asInstanceOf[InternalRow])
      }
      if (test.paths.exists(path => places.fields.contains(path.head))) new EarlyTest(test.paths, in) else test
    }
}

private final class Namer(file: String, places: InStruct, fields: StructType) {

  def inBatch(batch: ColumnarBatch): ColumnarBatch = {
    val columns = Array.tabulate[ColumnVector](batch.numCols) { index =>
      (places.fields.get(fields(index).name), batch.column(index)) match {
        case (Some(within), column: Column) => inColumn(within, column, batch.numRows)
        case (_, column) => column
      }
    }
    new ColumnarBatch(columns, batch.numRows)
  }

  private def inColumn(within: LabelPlaces, numbers: Column, slots: Int): Column = {
    val dataType = within.retype(numbers.dataType, StringType)
    def parentOf(children: Seq[Column]): Column = {
      val parent = Column(dataType, children)
      parent.nulls = numbers.nulls
      parent.nullCount = numbers.nullCount
      parent.starts = numbers.starts
      parent
    }
    within match {
      case _ if numbers.nullCount >= slots => Column.allNull(dataType)
      case label: Here => names(label, numbers, slots)
      case InList(element) => parentOf(Seq(inColumn(element, numbers.children(0), numbers.starts(slots))))
      case InStruct(inner) =>
        parentOf(numbers.dataType.asInstanceOf[StructType].names.toSeq.zip(numbers.children).map { case (name, child) =>
          inner.get(name).fold(child)(inColumn(_, child, slots))
        })
    }
  }

  private def names(label: Here, numbers: Column, slots: Int): Column = {
    val column = Column(StringType)
    column.reserveNulls(slots)
    column.values.reserve(slots, asBytes = true)
    for (slot <- 0 until slots) {
      val name = if (numbers.isNullAt(slot)) null else nameOf(label, numbers.getLong(slot))
      column.nulls(slot) = name == null
      if (name == null) column.nullCount += 1 else column.values.setBytes(slot, name.getBytes)
    }
    column
  }

  /** For a value that is not null. */
  def inValue(within: LabelPlaces, dataType: DataType): Any => Any = (within, dataType) match {
    case (label: Here, _) => number => nameOf(label, number.asInstanceOf[Long])
    case (InList(inner), ArrayType(element, _)) =>
      val name = inValue(inner, element)
      value => {
        val items = value.asInstanceOf[ArrayData]
        new GenericArrayData(Array.tabulate[Any](items.numElements()) { index =>
          if (items.isNullAt(index)) null else name(items.get(index, element))
        })
      }
    case (InStruct(inner), struct: StructType) =>
      val names = struct.fields.map(f => inner.get(f.name).fold[Any => Any](identity)(inValue(_, f.dataType)))
      value => {
        val row = value.asInstanceOf[InternalRow]
        new GenericInternalRow(Array.tabulate[Any](names.length) { index =>
          if (row.isNullAt(index)) null else names(index)(row.get(index, struct(index).dataType))
        })
      }
    case _ => identity
  }

  private def nameOf(label: Here, number: Long): UTF8String =
    try label.labels.nameOf(number)
    catch { case misfit: Misfit => throw ValueErrors.labelWithoutName(file, label.column, misfit.reason) }
}
