package io.github.sparkhf.write.rewrite

import java.io.InputStream

import org.apache.parquet.format.Type
import org.apache.parquet.schema.LogicalTypeAnnotation
import org.apache.parquet.schema.PrimitiveType
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName
import org.apache.parquet.schema.Types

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
  import OldChunk.bytesOf
  import StoredLeaf._

  private val kind = old.kind
  private val (oldPresent, present) = (old.levels.present, definitions.last)

  // Each pass goes through the file's rows once, so each keeps its own place among the updates.
  private lazy val (comparedUpdates, writtenUpdates) = (updates.map(_()), updates.map(_()))

  val keepsLevels: Boolean = present == oldPresent

  /** Whether an update changes anything in this chunk. */
  def isChangedIn(group: RowGroup, pages: InputStream, edits: EditList): Boolean = comparedUpdates.exists { updates =>
    val chunk = new OldChunk(old, group, pages)
    edits.updatedIn(group).exists { row =>
      chunk.moveTo(row)
      val entries = updates.at(row)
      !hasLevelsOf(entries, chunk) || !(0 until entries.values.size).forall(keepsValue(entries, chunk, _))
    }
  }

  /**
   * Adds the chunk's rows to the buffer, as the edits leave them.
   *
   * @param categories
   *   if the column is categorical, those that keep their order
   */
  def copyRows(chunk: OldChunk, edits: EditList, categories: Option[Categories], buffer: ColumnBuffer): Unit = {
    for (known <- categories if kind.stored == Type.BYTE_ARRAY)
      buffer.addCategories(chunk.dictionary.filter(known.stays))
    chunk.foreachRow {
      if (!edits.deleted.get(chunk.row)) {
        writtenUpdates match {
          case Some(changes) if edits.updated.get(chunk.row) => addNew(changes.at(chunk.row), chunk, buffer)
          case _ => addOld(chunk, buffer)
        }
        buffer.endRow()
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

  private def addOld(chunk: OldChunk, buffer: ColumnBuffer): Unit = {
    var entry = chunk.firstEntry
    var value = chunk.firstValue
    while (entry < chunk.endEntry) {
      val definition = chunk.definition(entry)
      if (definition < oldPresent) buffer.addNull(chunk.repetition(entry), definitions(definition))
      else {
        add(chunk.reader.values, value, chunk.repetition(entry), buffer)
        value += 1
      }
      entry += 1
    }
  }

  /** A value that Spark gives back as it read it stays as it was stored. */
  private def addNew(entries: Entries, chunk: OldChunk, buffer: ColumnBuffer): Unit = {
    val hasSameShape = hasLevelsOf(entries, chunk)
    var value = 0
    for (entry <- 0 until entries.count) {
      val level = entries.repetitions(entry)
      if (entries.definitions(entry) < present) buffer.addNull(level, entries.definitions(entry))
      else {
        if (hasSameShape && keepsValue(entries, chunk, value))
          add(chunk.reader.values, chunk.firstValue + value, level, buffer)
        else add(entries.values, value, level, buffer)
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

  private def hasLevelsOf(entries: Entries, chunk: OldChunk): Boolean =
    entries.count == chunk.endEntry - chunk.firstEntry && (0 until entries.count).forall { entry =>
      entries.repetitions(entry) == chunk.repetition(chunk.firstEntry + entry) &&
      entries.definitions(entry) == definitions(chunk.definition(chunk.firstEntry + entry))
    }

  private def keepsValue(entries: Entries, chunk: OldChunk, value: Int): Boolean =
    isSameToSpark(chunk.reader.values, chunk.firstValue + value, entries.values, value)

  private def isSameToSpark(first: Values, at: Int, second: Values, other: Int): Boolean =
    if (kind.stored == Type.INT96 || countsNanoseconds(kind)) asInSpark(first, at) == asInSpark(second, other)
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

  /** Longer bounds would be cut, and readers expect those of a fixed width to have it. */
  private val MaxBoundBytes = 64

  /** A leaf that no edit changes. */
  def unchanged(leaf: SchemaNode.Leaf): StoredLeaf = new StoredLeaf(leaf, Array.range(0, leaf.levels.present + 1), None)

  def countsNanoseconds(kind: LeafType): Boolean = kind.dtype match {
    case DType.Timestamp(DType.Nanos, _) | DType.Duration(DType.Nanos) => true
    case _ => false
  }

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
