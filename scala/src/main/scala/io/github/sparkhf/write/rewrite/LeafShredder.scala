package io.github.sparkhf.write.rewrite

import java.math.BigInteger
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.Arrays
import java.util.UUID

import org.apache.parquet.format.Type
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Times
import io.github.sparkhf.formats.parquet.LeafType
import io.github.sparkhf.formats.parquet.SchemaNode
import io.github.sparkhf.types._
import io.github.sparkhf.write.parquet.ValueWriter

/** One row's share of a leaf column: the levels of each entry, and the stored values of those that are not null. */
private final class Entries {
  val values = new Values
  var count = 0
  var repetitions = new Array[Int](1)
  var definitions = new Array[Int](1)

  def add(repetition: Int, definition: Int): Unit = {
    if (count == repetitions.length) {
      repetitions = Arrays.copyOf(repetitions, 2 * count)
      definitions = Arrays.copyOf(definitions, 2 * count)
    }
    repetitions(count) = repetition
    definitions(count) = definition
    count += 1
  }
}

/**
 * Takes from Spark's values what one leaf column stores of them, in whatever layout the file's writer chose. It throws
 * a [[Misfit]] when it is made if the layout is not that of the plan, and later for a value that it cannot hold.
 */
private final class LeafShredder(column: SchemaNode, plan: ValuePlan, leaf: SchemaNode.Leaf) {
  import LeafShredder._

  private val entries = new Entries
  private val root = nullable(column, plan, parentLevel = 0)

  /** Of the row's only field. They are valid until the next call. */
  def apply(row: InternalRow): Entries = {
    entries.count = 0
    entries.values.size = 0
    root.write(row, 0, 0)
    entries
  }

  private def nullable(node: SchemaNode, plan: ValuePlan, parentLevel: Int): ValueWriter = {
    val inner = present(node, plan)
    (from, at, repetition) =>
      if (at >= 0 && !from.isNullAt(at)) inner.write(from, at, repetition)
      else if (node.levels.present > parentLevel) entries.add(repetition, parentLevel)
      else throw new Misfit("a required value is null")
  }

  private def present(node: SchemaNode, plan: ValuePlan): ValueWriter = (node, plan) match {
    case (SchemaNode.Struct(stored, levels), ValuePlan.Struct(read, fields, extras)) =>
      val planned = fields ++ extras
      if (planned.map(_.name).toSet != stored.map(_._1).toSet) throw otherLayout
      val (name, child) = stored.find(_._2.leaves.contains(leaf)).get
      val field = planned.find(_.name == name).get
      val inner = nullable(child, field.plan, levels.present)
      (from, at, repetition) => inner.write(read(from, at), field.ordinal, repetition)

    case (list: SchemaNode.Repeated, ValuePlan.Items(shape, element)) =>
      items(list, shape, _.getArray(_), nullable(list.element, element, list.levels.present + 1))

    case (
          list @ SchemaNode.Repeated(SchemaNode.Struct(Seq((_, key), (_, value)), entry), _, _),
          map: ValuePlan.Entries
        ) =>
      if (key.leaves.contains(leaf))
        items(list, map.shape, _.getMap(_).keyArray(), nullable(key, map.key, entry.present))
      else items(list, map.shape, _.getMap(_).valueArray(), nullable(value, map.value, entry.present))

    case (_: SchemaNode.Leaf, scalar: ValuePlan.Scalar) =>
      val values = entries.values
      val read = storedValues(scalar, leaf.kind)
      (from, at, repetition) => {
        values.reserve(values.size + 1, leaf.kind.isBytes)
        read match {
          case numbers: NumberReader => values.numbers(values.size) = numbers(from, at)
          case bytes: BytesReader => values.setBytes(values.size, bytes(from, at).getBytes)
        }
        values.size += 1
        entries.add(repetition, leaf.levels.present)
      }

    case _ => throw otherLayout
  }

  private def items(
      list: SchemaNode.Repeated,
      shape: ValuePlan.ListShape,
      read: Reader[ArrayData],
      element: ValueWriter
  ): ValueWriter = (from, at, repetition) => {
    val array = read(from, at)
    shape.check(array)
    if (array.numElements() == 0) entries.add(repetition, list.levels.present)
    for (index <- 0 until array.numElements())
      element.write(array, index, if (index == 0) repetition else list.levels.repetition + 1)
  }
}

private object LeafShredder {
  private def otherLayout = new Misfit("the file stores the column in another way")

  /** Gives values as a `LeafReader` would read them from the file. */
  private def storedValues(scalar: ValuePlan.Scalar, kind: LeafType): ScalarReader = {
    val isAlike = (scalar.dtype, kind.dtype) match {
      case (_: DType.Bytes | _: DType.FixedBytes, _: DType.Bytes | _: DType.FixedBytes) => true
      case (own, stored) => own.getClass == stored.getClass
    }
    val cast = if (isAlike) Casts.between(scalar.dtype, kind.dtype, isDeclared = false) else None
    val read = scalar.converted.through(cast.getOrElse(throw otherLayout), kind.dtype)
    def asBytes(encode: Any => Array[Byte]) =
      ScalarReader.bytes((from, at) => UTF8String.fromBytes(encode(read.boxed(from, at))))

    (kind.dtype, read) match {
      case (_, _) if kind.stored == Type.INT96 => asBytes(micros => legacyTimestamp(micros.asInstanceOf[Long]))
      case (_: DType.Exact, _) if kind.width > 0 && kind.isBytes => asBytes(ScalarReader.decimalBytes(_, kind.width))
      case (_: DType.Exact, _: NumberReader) if kind.isBytes =>
        asBytes(unscaled => BigInteger.valueOf(unscaled.asInstanceOf[Long]).toByteArray)
      case (DType.Floating(16), _) =>
        asBytes(bits => littleEndian(2).putShort(bits.asInstanceOf[Long].toShort).array)
      case (_: DType.Text, _) if kind.decode eq Conversion.UuidToText => asBytes(text => uuid(text.toString))
      case (_: DType.Text, _) if kind.width > 0 => throw otherLayout
      case (_, numbers: NumberReader) if kind.width == 4 => ScalarReader.numbers(numbers(_, _).toInt.toLong)
      case _ if kind.dtype.isBytes != kind.isBytes => throw otherLayout
      case _ => read
    }
  }

  private def littleEndian(size: Int): ByteBuffer = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN)

  private def legacyTimestamp(micros: Long): Array[Byte] = {
    val day = Math.floorDiv(micros, Times.MicrosPerDay) + LeafType.UnixEpochAsJulianDay
    littleEndian(12).putLong(Math.floorMod(micros, Times.MicrosPerDay) * 1000).putInt(day.toInt).array
  }

  private def uuid(text: String): Array[Byte] = {
    val id = Misfit.unlessDone(otherLayout)(UUID.fromString(text))
    if (id.toString != text) throw otherLayout
    ByteBuffer.allocate(16).putLong(id.getMostSignificantBits).putLong(id.getLeastSignificantBits).array
  }
}
