package io.github.sparkhf.formats.arrow

import java.io.IOException
import java.nio.ByteBuffer

import scala.collection.mutable

import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.formats.columns._
import io.github.sparkhf.prefetch.MemoryLimits
import io.github.sparkhf.types.Conversion
import io.github.sparkhf.types.Values

/** Fills a column with the values at some places of a batch. A place of -1 gives null. */
private trait Filler {
  def column: Column

  def fill(batch: ArrowBatch, places: Array[Int]): Unit
}

/** The fillers of the wanted columns for one file. */
private final class Fillers(schema: ArrowSchema, columns: StructType, target: TargetSchema, fileName: String)
    extends ColumnMatcher[ArrowField, Filler](target, fileName) {
  import Fillers._

  /** The fields whose buffers must be loaded. */
  val wanted: mutable.Set[ArrowField] = mutable.Set.empty

  val all: Seq[Filler] = matchColumns(named(schema.fields), columns)

  override protected def shapeOf(field: ArrowField): FieldShape[ArrowField] = field.storage match {
    case Storage.Structs => FieldShape.Struct(named(field.children))
    case _: Storage.Lists | _: Storage.FixedLists => FieldShape.Repeated(field.children.head)
    case _ => FieldShape.Scalar(field.dtype, field.decode)
  }

  override protected def typeOf(field: ArrowField): DataType = field.sparkType

  override protected def missing(dataType: DataType): Filler = new Filler {
    override val column: Column = Column.allNull(dataType)
    override def fill(batch: ArrowBatch, places: Array[Int]): Unit = ()
  }

  override protected def scalar(field: ArrowField, dataType: DataType, conversion: Conversion): Filler =
    filler(field, Column(dataType)) { (column, batch, places) =>
      gather(field.storage, batch.arrays(field).buffers, places, column.values)
      conversion(column.values)
      column.values.spread(column.nulls, places.length, Values.areBytes(dataType))
    }

  override protected def struct(field: ArrowField, dataType: DataType, fields: Seq[Filler]): Filler =
    filler(field, Column(dataType, fields.map(_.column)))((_, batch, places) => fields.foreach(_.fill(batch, places)))

  override protected def repeated(field: ArrowField, dataType: DataType, parts: Seq[Filler]): Filler = {
    // A list may repeat one long string, which costs nothing here, but Spark copies each.
    val sharesBytes = field.withDescendants.exists(inner => inner.dictionary.nonEmpty || inner.storage == Storage.Views)
    filler(field, Column(dataType, parts.map(_.column))) { (column, batch, places) =>
      val elements = elementPlaces(field, batch, places, column)
      parts.foreach(_.fill(batch, elements))
      if (sharesBytes)
        for (slot <- places.indices) MemoryLimits.checkValue(stringBytes(column, slot, slot + 1), batch.storedBytes)
    }
  }

  /** Marks the nulls and looks into any dictionary. `rest` gets the batch and the places that hold the values. */
  private def filler(field: ArrowField, filled: Column)(rest: (Column, ArrowBatch, Array[Int]) => Unit): Filler = {
    wanted += field
    new Filler {
      override val column: Column = filled

      override def fill(batch: ArrowBatch, places: Array[Int]): Unit = {
        val own = withoutNulls(batch.arrays(field), places)
        val (holder, found) = field.dictionary match {
          case Some(use) if !batch.dictionaryOf.contains(field) =>
            val (indices, values) = (batch.arrays(field).buffers(1), batch.dictionaries(field))
            val entries =
              own.map(place => if (place < 0) place else Math.toIntExact(number(indices, use.indices, place)))
            (values, withoutNulls(values.arrays(field), entries))
          case _ => (batch, own)
        }
        column.reserveNulls(found.length)
        column.nullCount = 0
        var slot = 0
        while (slot < found.length) {
          column.nulls(slot) = found(slot) < 0
          if (found(slot) < 0) column.nullCount += 1
          slot += 1
        }
        rest(column, holder, found)
      }
    }
  }
}

private object Fillers {
  private val InlineViewBytes = 12
  private val BytesPerElement = 28L

  private def named(fields: Seq[ArrowField]): Seq[(String, ArrowField)] = fields.map(field => field.name -> field)

  private def damaged = new IOException("a value lies outside its buffer")

  /** The total length of the strings at some slots of a filled column, at any depth. */
  private def stringBytes(column: Column, from: Int, until: Int): Long =
    if (column.children.isEmpty) {
      val slots = if (Values.areBytes(column.dataType)) Range(from, until) else Range(0, 0)
      slots.foldLeft(0L)((sum, slot) => if (column.isNullAt(slot)) sum else sum + column.values.lengths(slot))
    } else if (column.starts.isEmpty) column.children.map(stringBytes(_, from, until)).sum
    else column.children.map(stringBytes(_, column.starts(from), column.starts(until))).sum

  private def withoutNulls(array: ArrowArray, places: Array[Int]): Array[Int] =
    if (array.nullCount == 0) places
    else {
      val (validity, result) = (array.buffers(0), places.clone())
      for (slot <- places.indices) if (places(slot) >= 0 && bit(validity, places(slot)) == 0) result(slot) = -1
      result
    }

  private def bit(bits: ByteBuffer, place: Int): Int = (bits.get(place >> 3) >> (place & 7)) & 1

  private def number(buffer: ByteBuffer, kind: Storage.Numbers, place: Int): Long = {
    val signed = kind.width match {
      case 1 => buffer.get(place).toLong
      case 2 => buffer.getShort(2 * place).toLong
      case 4 => buffer.getInt(4 * place).toLong
      case _ => buffer.getLong(8 * place)
    }
    if (kind.signed) signed else signed & (-1L >>> (64 - 8 * kind.width))
  }

  /** Collects the values that are not null. Text stays where it is in the batch. */
  private def gather(storage: Storage, buffers: IndexedSeq[ByteBuffer], places: Array[Int], values: Values): Unit = {
    def point(buffer: ByteBuffer, start: Long, length: Long): Unit = {
      if (start < 0 || length < 0 || start + length > buffer.limit()) throw damaged
      values.setBytes(values.size, buffer.array, buffer.arrayOffset + start.toInt, length.toInt)
    }
    val data = buffers(1)
    values.size = 0
    values.reserve(places.length, asBytes = storage != Storage.Bits && !storage.isInstanceOf[Storage.Numbers])
    var slot = 0
    while (slot < places.length) {
      val place = places(slot)
      if (place >= 0) {
        storage match {
          case kind: Storage.Numbers => values.numbers(values.size) = number(data, kind, place)
          case Storage.Bytes(offsets) =>
            val start = number(data, offsets, place)
            point(buffers(2), start, number(data, offsets, place + 1) - start)
          case Storage.FixedBytes(width) => point(data, place.toLong * width, width.toLong)
          case Storage.Views =>
            val length = data.getInt(16 * place).toLong
            if (length <= InlineViewBytes) point(data, 16L * place + 4, length)
            else point(buffers(2 + data.getInt(16 * place + 8)), data.getInt(16 * place + 12).toLong, length)
          case _ => values.numbers(values.size) = bit(data, place).toLong
        }
        values.size += 1
      }
      slot += 1
    }
  }

  /** Sets where each list starts, and gives the places of all their elements. */
  private def elementPlaces(field: ArrowField, batch: ArrowBatch, places: Array[Int], column: Column): Array[Int] = {
    val (buffers, available) = (batch.arrays(field).buffers, batch.arrays(field.children.head).length)
    def start(place: Int): Int = {
      val offset = field.storage match {
        case Storage.FixedLists(size) => place.toLong * size
        case lists => number(buffers(1), lists.asInstanceOf[Storage.Lists].offsets, place)
      }
      if (offset < 0 || offset > available) throw damaged
      Math.toIntExact(offset)
    }
    val starts = new Array[Int](places.length + 1)
    for (slot <- places.indices) {
      val length = if (places(slot) < 0) 0 else start(places(slot) + 1) - start(places(slot))
      if (length < 0) throw damaged
      starts(slot + 1) = Math.addExact(starts(slot), length)
    }
    // Nulls take no bytes in a file, so a small one can hold any number of them.
    MemoryLimits.checkTotal(starts.last * BytesPerElement, batch.storedBytes)
    val elements = new Array[Int](starts.last)
    for (slot <- places.indices) if (places(slot) >= 0) {
      val shift = start(places(slot)) - starts(slot)
      var at = starts(slot)
      while (at < starts(slot + 1)) {
        elements(at) = at + shift
        at += 1
      }
    }
    column.starts = starts
    elements
  }
}
