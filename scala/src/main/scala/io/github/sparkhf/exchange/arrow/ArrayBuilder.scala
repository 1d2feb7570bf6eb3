package io.github.sparkhf.exchange.arrow

import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.BitSet

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.unsafe.types.UTF8String

/** Takes one value, which is not null, from a row or an array. */
private abstract class Reader[@specialized(Long, Double) +A] {
  def apply(from: SpecializedGetters, ordinal: Int): A
}

/** Why a value does not fit its feature. */
private final class Misfit(val reason: String) extends RuntimeException(reason, null, false, false)

/** One of an Arrow array's buffers. It grows as needed, and is reused for the next batch. */
private final class Buffer {
  private var bytes = Buffer.allocate(64)

  def size: Int = bytes.position()

  def array: Array[Byte] = bytes.array

  def clear(): Unit = bytes.clear()

  /** The place for so many more bytes. */
  def room(length: Int): ByteBuffer = {
    if (bytes.remaining < length) {
      val needed = size.toLong + length
      if (needed > Buffer.MaxSize) throw new Misfit("one row holds more than 2 GB of it")
      bytes = Buffer.allocate(math.min(needed + needed / 2, Buffer.MaxSize).toInt).put(array, 0, size)
    }
    bytes
  }

  /** The low `width` bytes of the number. */
  def put(number: Long, width: Int): Unit = width match {
    case 8 => room(8).putLong(number)
    case 4 => room(4).putInt(number.toInt)
    case 2 => room(2).putShort(number.toShort)
    case _ => room(1).put(number.toByte)
  }
}

private object Buffer {
  private val MaxSize = Int.MaxValue - 16L

  def allocate(size: Int): ByteBuffer = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN)
}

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

private final class BooleanColumn(read: Reader[Long]) extends ArrayBuilder(Nil) {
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
private final class NumberColumn(width: Int, read: Reader[Long]) extends ArrayBuilder(Nil) {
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

  override protected final def skip(): Unit = offsets.put(end.toLong, width)
}

/** Strings, and binary values dressed as strings. */
private final class BytesColumn(isLarge: Boolean, read: Reader[UTF8String]) extends OffsetColumn(isLarge, Nil) {
  private val values = new Buffer

  override def buffers: Seq[Buffer] = Seq(offsets, values)

  override protected def end: Int = values.size

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = {
    val value = read(from, ordinal)
    value.writeTo(values.room(value.numBytes))
    skip()
  }
}

/** Takes the elements of one list. */
private final class Elements(val column: ArrayBuilder, read: Reader[ArrayData], expected: Option[Int]) {
  def withoutNulls: Elements = new Elements(
    column,
    (from, at) => {
      val items = read(from, at)
      if ((0 until items.numElements()).exists(items.isNullAt)) throw new Misfit("an inner list is null")
      items
    },
    expected
  )

  def addAll(from: SpecializedGetters, ordinal: Int): Unit = {
    val items = read(from, ordinal)
    val count = items.numElements()
    if (expected.isDefined && expected.get != count)
      throw new Misfit(s"a list has $count elements, not ${expected.get}")
    var index = 0
    while (index < count) {
      column.add(items, index)
      index += 1
    }
  }
}

private final class ListColumn(isLarge: Boolean, elements: Elements)
    extends OffsetColumn(isLarge, Seq(elements.column)) {

  override def buffers: Seq[Buffer] = Seq(offsets)

  override protected def end: Int = elements.column.length

  override protected def put(from: SpecializedGetters, ordinal: Int): Unit = {
    elements.addAll(from, ordinal)
    skip()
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
