package io.github.sparkhf.formats.csv

import scala.collection.mutable

/**
 * Finds the title that people put above a table. Skipping a header by mistake would lose rows, so a line counts as a
 * title only if what follows shows itself to be a header.
 *
 * @param lines
 *   on which each record starts
 * @param isUsualSeparator
 *   whether the separator is no guess. Under a guessed one the file also reads well as a single column
 */
private final class Titles(
    saved: Vector[Vector[String]],
    lines: Vector[Long],
    separator: String,
    isUsualSeparator: Boolean
) {
  import Titles._

  private val records = withoutEmptyColumns(saved)

  /** How many records stand above the header. */
  def count: Int = {
    val commonWidth =
      if (records.isEmpty) 0 else records.groupBy(_.size).maxBy { case (size, all) => (all.size, size) }._1
    val afterSingleCells = records.indexWhere(!hasOneCell(_))
    val afterShortLines = records.indexWhere(record => !hasOneCell(record) && record.size >= commonWidth)
    Seq(afterSingleCells, afterShortLines)
      .find(count => count > 0 && count <= MaxRecords && new Candidate(count).isTitle)
      .getOrElse(0)
  }

  /** The evidence that so many records are a title, and that the next is the header. */
  private final class Candidate(count: Int) {
    private val above = records.take(count)
    private val names = records(count).take(records(count).lastIndexWhere(!isBlank(_)) + 1)
    private val rows = records.drop(count + 1)
    private val fullRows = rows.filter(_.size >= names.size)
    private val title = above.flatten.map(_.trim).find(_.nonEmpty).getOrElse("")

    def isTitle: Boolean =
      if (title.isEmpty) true
      else if (!areNames || !isTable) false
      else if (!above.forall(hasOneCell)) standsOut && !isProse && isNarrowerThanTable
      else if (isProse) standsOut && hasWords && isSetOff
      else if (standsOut) hasWords || isSetOff || count == 1 && (isUsualSeparator || isWide || isLong)
      else if (isPadded) hasGap || isWide || hasWords && isEven
      else hasWords && (hasGap || isWide && (isUsualSeparator || isSpreadsheet))

    /** The first name may be missing, above an index. Below a plain title, years are names too. */
    private def areNames: Boolean = {
      val values = names.filter(name => isValue(name) || Cell.NullWords(name))
      val areYears = values.size > 1 && values.distinct == values && values.forall(Year.matcher(_).matches)
      !names.tail.exists(isBlank) && (values.isEmpty || areYears && hasWords && isSetOff)
    }

    /** Whether a name stands above a column of numbers or dates. */
    private def standsOut: Boolean = names.indices.exists { column =>
      val cells = fullRows.map(_(column)).filterNot(cell => isBlank(cell) || Cell.NullWords(cell))
      cells.nonEmpty && cells.forall(isValue)
    }

    /**
     * One column of lists such as `red;green;blue` has the same shape, but neither a dated name nor a unique first row.
     */
    private def isSpreadsheet: Boolean =
      separator != "|" && (title.exists(_.isDigit) || isLong) && !rows.exists(_.exists(names.toSet))

    /** Sentences have a space after a comma or semicolon, and spreadsheets write none. */
    private def isProse: Boolean = names.tail.exists(_.startsWith(" "))

    private def isTable: Boolean = fullRows.nonEmpty && 4 * fullRows.size >= 3 * rows.size
    private def isEven: Boolean = fullRows.size == rows.size
    private def isWide: Boolean = isEven && names.size > 2
    private def isLong: Boolean = rows.size >= ManyRows && rows.forall(_.size == names.size)
    private def isNarrowerThanTable: Boolean = above.forall(record => hasOneCell(record) || record.size < names.size)

    private def hasWords: Boolean = title.contains(' ')
    private def hasGap: Boolean = lines(count) > lines(count - 1) + 1 || above.last.forall(isBlank)

    /** A spreadsheet fills each line with separators, up to the width of the table. */
    private def isPadded: Boolean = saved.take(count).forall(_.size > 1)
    private def isSetOff: Boolean = hasGap || isPadded
  }
}

private object Titles {
  private val MaxRecords = 10
  private val MaxValueLength = 40

  /** So many rows of one width are hardly chance. */
  private val ManyRows = 5

  private val Year = """(19|20)\d\d""".r.pattern

  /** A number, an amount, a date or a time however it is written, or a truth value. */
  private val Value = """\P{L}*\d[\P{L}eETZ]*|(?i:true|false)""".r.pattern

  private def isValue(cell: String): Boolean = cell.length <= MaxValueLength && Value.matcher(cell.trim).matches

  private def isBlank(cell: String): Boolean = cell.trim.isEmpty

  /** A sheet may have empty columns before its table, or within it. */
  private def withoutEmptyColumns(records: Vector[Vector[String]]): Vector[Vector[String]] = {
    val used = mutable.BitSet.empty
    for (record <- records; column <- record.indices if !isBlank(record(column))) used += column
    records.map(record => record.indices.filter(used).map(record).toVector)
  }

  private def hasOneCell(record: Vector[String]): Boolean = record.drop(1).forall(isBlank)
}
