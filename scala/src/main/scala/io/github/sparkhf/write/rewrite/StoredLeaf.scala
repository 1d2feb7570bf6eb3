package io.github.sparkhf.write.rewrite

import java.io.InputStream

import org.apache.parquet.format.Type
import org.apache.parquet.schema.LogicalTypeAnnotation
import org.apache.parquet.schema.PrimitiveType
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName
import org.apache.parquet.schema.Types
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.formats.parquet.LeafReader
import io.github.sparkhf.formats.parquet.LeafType
import io.github.sparkhf.formats.parquet.RowGroup
import io.github.sparkhf.formats.parquet.SchemaNode
import io.github.sparkhf.options.ParquetOptions
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Values
import io.github.sparkhf.write.parquet.ChunkEncoder
import io.github.sparkhf.write.parquet.ChunkNotes
import io.github.sparkhf.write.parquet.ColumnBuffer

/** The entries that updates give one leaf column. */
private final class LeafUpdates(values: NewValues, shred: LeafShredder) {
  def at(row: Int): Entries = shred(values.at(row))
}

/**
 * A leaf column that keeps its type. Its values go from the old pages to the new ones as they are stored, so they lose
 * nothing that Spark's types could not hold.
 *
 * @param definitions
 *   the new definition level for each old one. They differ if required fields have become optional
 * @param updates
 *   makes a reader of them, if there are any
 */
private final class StoredLeaf(
    val old: SchemaNode.Leaf,
    definitions: Array[Int],
    val updates: Option[() => LeafUpdates]
) {
  import StoredLeaf._

  private val kind = old.kind
  private val (oldPresent, present) = (old.levels.present, definitions.last)
  private val isRepeated = old.levels.repetition > 0

  // Each pass goes through the file's rows once, so each keeps its own place among the updates.
  private lazy val (comparedUpdates, writtenUpdates) = (updates.map(_()), updates.map(_()))

  val keepsLevels: Boolean = present == oldPresent

  /** Whether an update changes anything in this chunk. */
  def isChangedIn(group: RowGroup, pages: InputStream, edits: EditList): Boolean = comparedUpdates.exists { updates =>
    val reader = open(group, pages)
    edits.updatedIn(group).exists { row =>
      reader.read(row - group.firstRow, 1)
      val entries = updates.at(row)
      !hasLevelsOf(entries, reader, 0, reader.entries) ||
      (0 until entries.values.size).exists(index => !isSameToSpark(reader.values, index, entries.values, index))
    }
  }

  /** Adds the chunk's rows to the buffer, as the edits leave them. */
  def copyRows(group: RowGroup, pages: InputStream, edits: EditList, buffer: ColumnBuffer): Unit = {
    val reader = open(group, pages)
    val batchRows = batchRowsIn(group)
    for (first <- 0L until group.rows by batchRows) {
      val rows = math.min(batchRows, group.rows - first).toInt
      reader.read(first, rows)
      var row = Math.toIntExact(group.firstRow + first)
      var entry, value = 0
      while (entry < reader.entries) {
        var end = entry + 1
        while (isRepeated && end < reader.entries && reader.repetitions(end) != 0) end += 1
        if (!edits.deleted.get(row)) {
          if (writtenUpdates.isEmpty || !edits.updated.get(row)) addOld(reader, entry, end, value, buffer)
          else addNew(writtenUpdates.get.at(row), reader, entry, end, value, buffer)
          buffer.endRow()
        }
        while (entry < end) {
          if (oldDefinition(reader, entry) == oldPresent) value += 1
          entry += 1
        }
        row += 1
      }
    }
  }

  def encoder(options: ParquetOptions, spool: Spool): ChunkEncoder =
    new ChunkEncoder(primitiveType(kind), old.levels.repetition, present, options, spool.keepPage)

  /** Ends the encoder's chunk in the file. */
  def flush(encoder: ChunkEncoder, rows: Long, file: NewFile): ChunkNotes = {
    val notes = encoder.flushTo(file, rows)
    if (hasKnownOrder(kind)) notes else notes.withoutStatistics
  }

  private def open(group: RowGroup, pages: InputStream): LeafReader =
    LeafReader.of(old, group.chunks(old.column).getMeta_data, pages)

  private def batchRowsIn(group: RowGroup): Long = {
    val chunk = group.chunks(old.column).getMeta_data
    val bytes = chunk.getTotal_uncompressed_size + 8.0 * chunk.getNum_values
    math.max(1L, math.min(MaxBatchRows, (BatchBytes * group.rows / bytes).toLong))
  }

  private def oldDefinition(reader: LeafReader, entry: Int): Int =
    if (oldPresent == 0) 0 else reader.definitions(entry).toInt

  private def repetition(reader: LeafReader, entry: Int): Int = if (isRepeated) reader.repetitions(entry).toInt else 0

  private def addOld(reader: LeafReader, start: Int, end: Int, firstValue: Int, buffer: ColumnBuffer): Unit = {
    var entry = start
    var value = firstValue
    while (entry < end) {
      val definition = oldDefinition(reader, entry)
      if (definition < oldPresent) buffer.addNull(repetition(reader, entry), definitions(definition))
      else {
        add(reader.values, value, repetition(reader, entry), buffer)
        value += 1
      }
      entry += 1
    }
  }

  /** A value that Spark gives back as it read it stays as it was stored. */
  private def addNew(
      entries: Entries,
      reader: LeafReader,
      start: Int,
      end: Int,
      firstValue: Int,
      buffer: ColumnBuffer
  ): Unit = {
    val hasSameShape = hasLevelsOf(entries, reader, start, end)
    var value = 0
    for (entry <- 0 until entries.count) {
      val level = entries.repetitions(entry)
      if (entries.definitions(entry) < present) buffer.addNull(level, entries.definitions(entry))
      else {
        val isSame = hasSameShape && isSameToSpark(reader.values, firstValue + value, entries.values, value)
        if (isSame) add(reader.values, firstValue + value, level, buffer) else add(entries.values, value, level, buffer)
        value += 1
      }
    }
  }

  private def add(values: Values, index: Int, repetition: Int, buffer: ColumnBuffer): Unit = kind.stored match {
    case Type.BOOLEAN => buffer.addBoolean(values.numbers(index) != 0, repetition)
    case Type.INT32 => buffer.addInt(values.numbers(index).toInt, repetition)
    case Type.INT64 => buffer.addLong(values.numbers(index), repetition)
    case Type.FLOAT => buffer.addFloat(Values.toFloat(values.numbers(index)), repetition)
    case Type.DOUBLE => buffer.addDouble(Values.toDouble(values.numbers(index)), repetition)
    case _ => buffer.addBytes(bytesOf(values, index), repetition)
  }

  private def hasLevelsOf(entries: Entries, reader: LeafReader, start: Int, end: Int): Boolean =
    entries.count == end - start && (0 until entries.count).forall { entry =>
      entries.repetitions(entry) == repetition(reader, start + entry) &&
      entries.definitions(entry) == definitions(oldDefinition(reader, start + entry))
    }

  private def isSameToSpark(first: Values, at: Int, second: Values, other: Int): Boolean =
    if (kind.stored == Type.INT96 || hasNanoseconds(kind)) asInSpark(first, at) == asInSpark(second, other)
    else if (kind.isBytes) bytesOf(first, at) == bytesOf(second, other)
    else first.numbers(at) == second.numbers(other)

  private def asInSpark(values: Values, index: Int): Long = {
    val one = new Values
    one.reserve(1, kind.isBytes)
    if (kind.isBytes) one.setBytes(0, values.bytes(index)) else one.numbers(0) = values.numbers(index)
    one.size = 1
    kind.conversion(one)
    one.numbers(0)
  }
}

private object StoredLeaf {
  private val MaxBatchRows = 4096L
  private val BatchBytes = 4.0 * (1 << 20)

  /** Longer bounds would be cut, and readers expect those of a fixed width to have it. */
  private val MaxBoundBytes = 64

  /** A leaf that no edit changes. */
  def unchanged(leaf: SchemaNode.Leaf): StoredLeaf = new StoredLeaf(leaf, Array.range(0, leaf.levels.present + 1), None)

  /** Whether Spark sees its values rounded. */
  def hasNanoseconds(kind: LeafType): Boolean = kind.dtype match {
    case DType.Timestamp(DType.Nanos, _) | DType.Duration(DType.Nanos) => true
    case _ => false
  }

  private def bytesOf(values: Values, index: Int): UTF8String =
    UTF8String.fromBytes(values.buffers(index), values.offsets(index), values.lengths(index))

  /** Whether the order of `primitiveType` is that of the column's own type. */
  private def hasKnownOrder(kind: LeafType): Boolean =
    kind.order != LeafType.Unordered && kind.dtype != DType.Floating(16) && kind.width <= MaxBoundBytes

  /** As much of the column's type as its pages and statistics depend on. */
  private def primitiveType(kind: LeafType): PrimitiveType = {
    val name =
      if (kind.stored == Type.BYTE_ARRAY) PrimitiveTypeName.BINARY else PrimitiveTypeName.valueOf(kind.stored.name)
    val annotation = kind.dtype match {
      case DType.Whole(_, false) => LogicalTypeAnnotation.intType(8 * kind.width, false)
      case _: DType.Text if kind.stored == Type.BYTE_ARRAY => LogicalTypeAnnotation.stringType()
      case _ => null
    }
    Types.optional(name).length(if (kind.isBytes) kind.width else 0).as(annotation).named("value")
  }
}
