package io.github.sparkhf.formats.csv

import scala.collection.mutable

import io.github.sparkhf.formats.csv.Cell._
import io.github.sparkhf.formats.parsing.SeenTypes._
import io.github.sparkhf.formats.parsing._

/** @param guesses what was made of the head of each file */
private final case class CsvSample(columns: Vector[CsvColumn], guesses: Set[HeadGuess])

private final class CsvTypeSampler(options: CsvOptions) extends TypeSampler[CsvSample] {
  override def read(content: Content): Iterator[CsvSample] = survey(CsvTable(content, options))

  override def divide(head: Content): Option[SplitRule[CsvSample]] = CsvTable.divide(head, options, survey)

  override def merge(first: CsvSample, later: CsvSample): CsvSample = {
    val byName = mutable.LinkedHashMap(first.columns.map(column => column.name -> column): _*)
    for (column <- later.columns)
      byName(column.name) = if (byName.contains(column.name)) byName(column.name).and(column) else column
    CsvSample(byName.values.toVector, first.guesses ++ later.guesses)
  }

  private def survey(table: CsvTable): Iterator[CsvSample] = {
    val content = table.content
    val columns = table.layout.columns.map { case (name, at) => new ColumnSampler(table, name, at) }.toArray
    // More rows can tell nothing about a column of text.
    def needsRows = content.quota.setsTypes && table.count < CsvTypeSampler.FirstRows && !columns.forall(_.isText)
    def isEnough = table.count > 0 && table.offset > content.budget && !needsRows
    while (!isEnough && table.next()) {
      var index = 0
      while (index < columns.length) {
        columns(index).observe()
        index += 1
      }
    }
    if (isEnough) content.quota.leftRows = true
    Iterator.single(CsvSample(columns.toVector.map(_.result), table.layout.guess.toSet))
  }
}

private object CsvTypeSampler {

  /** `datasets` takes its types from so many rows, however long they are. */
  private val FirstRows = 10000
}

/** Sums up one column of one file. */
private final class ColumnSampler(table: CsvTable, name: String, position: Int) {
  private val cell = new Cell(table, name, position)
  private val doubtsMark = table.layout.headMarks.nonEmpty
  private lazy val cellWithComma = new Cell(table, name, position, DecimalMark.Comma)
  private lazy val spelling = new Spellings

  private var kinds, kindsWithComma, spellings = 0
  private var countsRows = table.layout.index.contains(name) && table.content.isFromStart
  private var firstCount = 0L

  def isText: Boolean = (kinds & kindsWithComma & Text) != 0

  def observe(): Unit =
    if (!isText) {
      val kind = if (cell.load()) kindOf(cell, kinds) else 0
      kinds |= kind
      if (countsRows) checkCount(kind)
      if (doubtsMark && !only(kind, NullWord | NaN | Infinite)) observeSpelling(kind) else kindsWithComma |= kind
    }

  def result: CsvColumn = CsvColumn(name, CellKinds(kinds, 0), CellKinds(kindsWithComma, 0), spellings, countsRows)

  private def kindOf(loaded: Cell, known: Int): Int = {
    val kind = loaded.kind
    if ((known & BeyondDouble) == 0 && loaded.number.isBeyondDouble(kind)) kind | BeyondDouble else kind
  }

  private def observeSpelling(kind: Int): Unit = {
    spellings |= spelling.of(cell.bytes, cell.start, cell.end)
    if ((kind & Whole) != 0) kindsWithComma |= kind
    else if ((kindsWithComma & Text) == 0 && cellWithComma.load())
      kindsWithComma |= kindOf(cellWithComma, kindsWithComma)
  }

  private def checkCount(kind: Int): Unit = {
    if (table.count == 1 && kind == Whole && cell.number.long == 1) firstCount = 1
    countsRows = kind == Whole && cell.number.long == firstCount + table.count - 1
  }
}
