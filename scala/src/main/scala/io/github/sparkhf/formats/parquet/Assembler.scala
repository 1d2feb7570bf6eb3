package io.github.sparkhf.formats.parquet

import java.io.IOException

import org.apache.spark.sql.types.ArrayType
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.formats.columns.Column
import io.github.sparkhf.types.Conversion
import io.github.sparkhf.types.Values

/** Fills a [[Column]] from what the readers beneath it have just read. The levels of any one of them tell its shape. */
private sealed abstract class Assembler {
  def column: Column

  /** Nothing for a field that the file lacks. */
  def reader: Option[LeafReader]

  /** All the readers that it needs. */
  def readers: Seq[LeafReader]

  /**
   * An assembler that shares this one's readers, and gives null for the fields that no path leads to.
   *
   * @param cost
   *   chooses the reader where only the shape is needed
   */
  def narrowed(paths: Set[ColumnPath], cost: LeafReader => Long): Assembler = this

  /** @param slots how many values the parent has here */
  def assemble(slots: Int): Unit

  /** Marks the nulls, and for a list where the elements of each start. Gives the number of elements. */
  protected final def readShape(source: LeafReader, levels: Levels, slots: Int, isList: Boolean): Int = {
    column.reserveNulls(slots)
    if (isList && column.starts.length <= slots) column.starts = new Array[Int](slots + slots / 4 + 1)
    val (nulls, starts, repetitions, definitions) =
      (column.nulls, column.starts, source.repetitions, source.definitions)
    val isFlat = source.leaf.levels.repetition == 0
    val (repetition, slotLevel, present) = (levels.repetition, levels.slot, levels.present)
    var slot, nullCount, elements, entry = 0
    while (entry < source.entries) {
      val repeats = if (isFlat) 0 else repetitions(entry).toInt
      val defined = definitions(entry).toInt
      if (repeats <= repetition && defined >= slotLevel) {
        if (slot == slots) throw Assembler.disagreement
        nulls(slot) = defined < present
        if (defined < present) nullCount += 1
        if (isList) starts(slot) = elements
        slot += 1
      }
      if (repeats <= repetition + 1 && defined > present) elements += 1
      entry += 1
    }
    if (slot != slots) throw Assembler.disagreement
    if (isList) starts(slots) = elements
    column.nullCount = nullCount
    elements
  }
}

private object Assembler {
  private def disagreement = new IOException("its columns disagree on the number of values")

  /** In file order. */
  def readersOf(assemblers: Seq[Assembler]): Vector[LeafReader] =
    assemblers.toVector.flatMap(_.readers).distinct.sortBy(_.leaf.column)

  def narrowFields(
      struct: StructType,
      fields: Seq[Assembler],
      paths: Set[ColumnPath],
      cost: LeafReader => Long
  ): Seq[Assembler] =
    struct.zip(fields).map { case (field, assembler) =>
      val below = paths.collect { case field.name :: rest => rest }
      if (below.isEmpty) new Missing(field.dataType) else assembler.narrowed(below, cost)
    }

  final class Missing(dataType: DataType) extends Assembler {
    override val column: Column = Column.allNull(dataType)
    override def reader: Option[LeafReader] = None
    override def readers: Seq[LeafReader] = Nil
    override def assemble(slots: Int): Unit = ()
  }

  final class Scalar(dataType: DataType, source: LeafReader, conversion: Conversion) extends Assembler {
    private val asBytes = Values.areBytes(dataType)

    override val column: Column = new Column(dataType, source.values, Array.empty)
    override def reader: Option[LeafReader] = Some(source)
    override def readers: Seq[LeafReader] = Seq(source)

    override def assemble(slots: Int): Unit = {
      conversion(source.values)
      if (source.values.size == slots) column.nullCount = 0
      else {
        readShape(source, source.leaf.levels, slots, isList = false)
        if (source.values.size + column.nullCount != slots) throw disagreement
        source.values.spread(column.nulls, slots, asBytes)
      }
    }
  }

  final class Struct(dataType: DataType, fields: Seq[Assembler], source: LeafReader, levels: Levels) extends Assembler {
    override val column: Column = Column(dataType, fields.map(_.column))
    override def reader: Option[LeafReader] = Some(source)
    override def readers: Seq[LeafReader] = source +: fields.flatMap(_.readers)

    override def narrowed(paths: Set[ColumnPath], cost: LeafReader => Long): Assembler = dataType match {
      case struct: StructType if !paths(Nil) =>
        val kept = narrowFields(struct, fields, paths, cost)
        new Struct(dataType, kept, kept.flatMap(_.reader).headOption.getOrElse(readers.minBy(cost)), levels)
      case _ => this
    }

    override def assemble(slots: Int): Unit = {
      if (levels.present > 0) readShape(source, levels, slots, isList = false)
      fields.foreach(_.assemble(slots))
    }
  }

  /** @param parts the element of an array, or the key and value of a map */
  final class Repeated(dataType: DataType, parts: Seq[Assembler], source: LeafReader, levels: Levels)
      extends Assembler {
    override val column: Column = Column(dataType, parts.map(_.column))
    override def reader: Option[LeafReader] = Some(source)
    override def readers: Seq[LeafReader] = source +: parts.flatMap(_.readers)

    override def narrowed(paths: Set[ColumnPath], cost: LeafReader => Long): Assembler = dataType match {
      case _: ArrayType =>
        val element = parts.head.narrowed(paths, cost)
        new Repeated(dataType, Seq(element), element.reader.getOrElse(source), levels)
      case _ => this
    }

    override def assemble(slots: Int): Unit = {
      val elements = readShape(source, levels, slots, isList = true)
      parts.foreach(_.assemble(elements))
    }
  }
}
