package io.github.sparkhf.exchange.arrow

import java.util.BitSet

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData

import io.github.sparkhf.types.BytesReader
import io.github.sparkhf.types.Misfit
import io.github.sparkhf.types.NumberReader
import io.github.sparkhf.types.Reader
import io.github.sparkhf.types.ValuePlan.ListShape

/** An Arrow array that is being filled. */
private abstract class ArrayBuilder(val children: Seq[ArrayBuilder]) {
  private val nulls = new BitSet
  private var count = 0

  /** The buffers that follow the validity bitmap. */
  def buffers: Seq[Buffer]

  protected def put(from: SpecializedGetters, ordinal: Int): Unit

  /** Fills the slot of a null. */
  protected def skip(): Unit

  final def length: Int = count

  final def nullCount: Int = nulls.cardinality

  final def add(from: SpecializedGetters, ordinal: Int): Unit =
    if (from.isNullAt(ordinal)) addNull()
    else {
      put(from, ordinal)
      count += 1
    }

  final def addNull(): Unit = {
    nulls.set(count)
    skip()
    count += 1
  }

  /** All of this array's buffers, each with its size. */
  def contents: Seq[(Array[Byte], Int)] =
    (if (nulls.isEmpty) (Array.emptyByteArray, 0) else inverted(nulls)) +: buffers.map(each => (each.array, each.size))

  /** Starts a batch. */
  def clear(): Unit = {
    nulls.clear()
    count = 0
    buffers.foreach(_.clear())
  }

  /** This array and those within it, in the order of Arrow's record batches. */
  final def flattened: Seq[ArrayBuilder] = this +: children.flatMap(_.flattened)

  protected final def inverted(bits: BitSet): (Array[Byte], Int) = {
    val copy = bits.clone().asInstanceOf[BitSet]
    copy.flip(0, count)
    val size = (count + 7) / 8
    (java.util.Arrays.copyOf(copy.toByteArray, size), size)
  }
}

private final class NullColumn extends ArrayBuilder(Nil) {
  override def buffers: Seq[Buffer] = Nil

  override def contents: Seq[(Array[Byte], Int)] = Nil

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = throw new Misfit("a value is not null")

  override protected def skip(): Unit = ()
}

private final class BooleanColumn(read: NumberReader) extends ArrayBuilder(Nil) {
  private val falses = new BitSet

  override def buffers: Seq[Buffer] = Nil

  override def contents: Seq[(Array[Byte], Int)] = super.contents :+ inverted(falses)

  override def clear(): Unit = {
    super.clear()
    falses.clear()
  }

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit =
    falses.set(length, read(from, ordinal) == 0)

  override protected def skip(): Unit = ()
}

/** Values of 1, 2, 4 or 8 bytes, given by their bits. */
private final class NumberColumn(width: Int, read: NumberReader) extends ArrayBuilder(Nil) {
  private val values = new Buffer

  override def buffers: Seq[Buffer] = Seq(values)

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = values.put(read(from, ordinal), width)

  override protected def skip(): Unit = values.put(0, width)
}

private final class FixedBytesColumn(width: Int, read: Reader[Array[Byte]]) extends ArrayBuilder(Nil) {
  private val values = new Buffer

  override def buffers: Seq[Buffer] = Seq(values)

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = {
    val bytes = read(from, ordinal)
    if (bytes.length != width) throw new Misfit(s"a value has ${bytes.length} bytes, not $width")
    values.room(width).put(bytes)
  }

  override protected def skip(): Unit = values.room(width).put(new Array[Byte](width))
}

/** An array whose values vary in length. */
private abstract class OffsetColumn(isLarge: Boolean, children: Seq[ArrayBuilder]) extends ArrayBuilder(children) {
  private val width = if (isLarge) 8 else 4
  protected val offsets = new Buffer

  /** Where the last value ends. */
  protected def end: Int

  override def clear(): Unit = {
    super.clear()
    offsets.put(0, width)
  }

  protected final def endValue(): Unit = offsets.put(end.toLong, width)

  override protected final def skip(): Unit = endValue()
}

/** Strings or binary values, which `read` gives in the same form. */
private final class BytesColumn(isLarge: Boolean, read: BytesReader) extends OffsetColumn(isLarge, Nil) {
  private val values = new Buffer

  override def buffers: Seq[Buffer] = Seq(offsets, values)

  override protected def end: Int = values.size

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = {
    val value = read(from, ordinal)
    value.writeTo(values.room(value.numBytes))
    endValue()
  }
}

/** Each view has 16 bytes. It holds a short string whole, and of a longer one the first bytes and the offset. */
private final class ViewColumn(read: BytesReader) extends ArrayBuilder(Nil) {
  private val InlineBytes = 12
  private val views = new Buffer
  private val values = new Buffer

  override def buffers: Seq[Buffer] = Seq(views, values)

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = {
    val bytes = read(from, ordinal).getBytes
    val view = views.room(16).putInt(bytes.length)
    if (bytes.length <= InlineBytes) view.put(java.util.Arrays.copyOf(bytes, InlineBytes))
    else {
      view.put(bytes, 0, 4).putInt(0).putInt(values.size)
      values.room(bytes.length).put(bytes)
    }
  }

  override protected def skip(): Unit = views.room(16).putLong(0).putLong(0)
}

/** Adds the elements of one list to their column. */
private abstract class Elements(val column: ArrayBuilder) {
  def addAll(from: SpecializedGetters, ordinal: Int): Unit

  protected final def addEach(items: ArrayData, shape: ListShape): Unit = {
    shape.check(items)
    val count = items.numElements()
    var index = 0
    while (index < count) {
      column.add(items, index)
      index += 1
    }
  }
}

private final class ArrayElements(shape: ListShape, elements: ArrayBuilder) extends Elements(elements) {
  override def addAll(from: SpecializedGetters, ordinal: Int): Unit = addEach(from.getArray(ordinal), shape)
}

private final class MapElements(shape: ListShape, entries: EntryColumn) extends Elements(entries) {
  override def addAll(from: SpecializedGetters, ordinal: Int): Unit = {
    val map = from.getMap(ordinal)
    entries.values = map.valueArray()
    addEach(map.keyArray(), shape)
  }
}

/** The entries of maps. `put` is given the keys, and takes each one's value from the same place in `values`. */
private final class EntryColumn(key: ArrayBuilder, value: ArrayBuilder) extends ArrayBuilder(Seq(key, value)) {
  var values: ArrayData = _

  override def buffers: Seq[Buffer] = Nil

  override protected def put(keys: SpecializedGetters, ordinal: Int): Unit = {
    key.add(keys, ordinal)
    value.add(values, ordinal)
  }

  override protected def skip(): Unit = children.foreach(_.addNull())
}

private final class ListColumn(isLarge: Boolean, elements: Elements)
    extends OffsetColumn(isLarge, Seq(elements.column)) {

  override def buffers: Seq[Buffer] = Seq(offsets)

  override protected def end: Int = elements.column.length

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = {
    elements.addAll(from, ordinal)
    endValue()
  }
}

private final class FixedListColumn(size: Int, elements: Elements) extends ArrayBuilder(Seq(elements.column)) {
  override def buffers: Seq[Buffer] = Nil

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = elements.addAll(from, ordinal)

  override protected def skip(): Unit = for (_ <- 0 until size) elements.column.addNull()
}

/** Each field comes with its place in the row that `read` gives, or -1 if it is always null. */
private final class StructColumn(fields: Seq[(ArrayBuilder, Int)], read: Reader[SpecializedGetters])
    extends ArrayBuilder(fields.map(_._1)) {

  private val columns = children.toArray
  private val ordinals = fields.map(_._2).toArray

  override def buffers: Seq[Buffer] = Nil

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = {
    val row = read(from, ordinal)
    var index = 0
    while (index < columns.length) {
      if (ordinals(index) < 0) columns(index).addNull() else columns(index).add(row, ordinals(index))
      index += 1
    }
  }

  override protected def skip(): Unit = columns.foreach(_.addNull())
}
