package io.github.sparkhf.formats.csv

/**
 * Finds the title that people put above a table. Skipping a header by mistake would lose rows, so a line counts as a
 * title only if what follows shows itself to be a header.
 *
 * @param lines
 *   on which each record starts
 * @param isUsualSeparator
 *   whether the separator is no guess. Under a guessed one the file also reads well as a single column
 */
private final class Titles(records: Vector[Vector[String]], lines: Vector[Long], isUsualSeparator: Boolean) {
  import Titles._

  /** How many records stand above the header. */
  def count: Int = {
    val commonWidth =
      if (records.isEmpty) 0 else records.groupBy(_.size).maxBy { case (size, all) => (all.size, size) }._1
    val afterSingleCells = records.indexWhere(!hasOneCell(_))
    val afterShortLines = records.indexWhere(record => !hasOneCell(record) && record.size >= commonWidth)
    Seq(afterSingleCells, afterShortLines)
      .find(count => count > 0 && count <= MaxRecords && areTitles(count))
      .getOrElse(0)
  }

  private def areTitles(count: Int): Boolean = {
    val (above, rows) = (records.take(count), records.drop(count + 1))
    val names = records(count).take(records(count).lastIndexWhere(!isBlank(_)) + 1)
    val fullRows = rows.filter(_.size >= names.size)

    // The first name may be missing, above an index.
    val areNames = !names.tail.exists(isBlank) && !names.exists(name => isValue(name) || Cell.NullWords(name))
    val isTable = fullRows.nonEmpty && 4 * fullRows.size >= 3 * rows.size
    // A name stands out above a column of numbers or dates.
    val standsOut = names.indices.exists { column =>
      val cells = fullRows.map(_(column)).filterNot(cell => isBlank(cell) || Cell.NullWords(cell))
      cells.nonEmpty && cells.forall(isValue)
    }
    // Sentences have a space after a comma or semicolon, and spreadsheets write none.
    val isProse = names.tail.exists(_.startsWith(" "))
    val hasWords = above.map(_.head.trim).find(_.nonEmpty).exists(_.contains(' '))
    val hasGap = lines(count) > lines(count - 1) + 1 || above.last.forall(isBlank)
    val isSetOff = hasGap || above.forall(_.size > 1)

    if (above.forall(_.forall(isBlank))) true
    else if (!areNames || !isTable) false
    else if (!above.forall(hasOneCell)) standsOut && !isProse && above.forall(r => hasOneCell(r) || r.size < names.size)
    else if (isProse) standsOut && hasWords && isSetOff
    else if (standsOut) hasWords || isSetOff || count == 1 && isUsualSeparator
    else hasWords && (hasGap || names.size > 2 && fullRows.size == rows.size && (isSetOff || isUsualSeparator))
  }
}

private object Titles {
  private val MaxRecords = 10
  private val MaxValueLength = 40

  /** A number, an amount, a date or a time however it is written, or a truth value. */
  private val Value = """\P{L}*\d[\P{L}eETZ]*|(?i:true|false)""".r.pattern

  private def isValue(cell: String): Boolean = cell.length <= MaxValueLength && Value.matcher(cell.trim).matches

  private def isBlank(cell: String): Boolean = cell.trim.isEmpty

  private def hasOneCell(record: Vector[String]): Boolean = record.drop(1).forall(isBlank)
}
