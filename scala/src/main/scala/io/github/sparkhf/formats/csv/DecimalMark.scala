package io.github.sparkhf.formats.csv

/**
 * How a column writes its fractions. It is in doubt in files with semicolons, which spreadsheets write where numbers
 * have a decimal comma.
 */
private sealed trait DecimalMark extends Serializable

private object DecimalMark {
  import Spellings._

  case object Point extends DecimalMark
  case object Comma extends DecimalMark

  /** There are only numbers such as `1.500`, and nothing speaks against the usual reading. */
  case object PresumedPoint extends DecimalMark

  /** Nothing shows it, or the signs disagree. */
  case object Unclear extends DecimalMark

  /** Gives a mark for each column, from the spellings of all. */
  def settle(columns: Seq[Int]): Seq[DecimalMark] = {
    val numeric = columns.filterNot(has(_, NoNumber))
    val table = numeric.foldLeft(0)(_ | _)
    val hasPoints = numeric.map(markOf(_, table)).exists(mark => mark == Point || mark == PresumedPoint)
    columns.map { own =>
      // Beside numbers with points, a column of nothing but `1,2` may as well hold lists.
      val mayBeLists = hasPoints && has(own, DecimalComma) && !has(own, UnlikeAList | DecimalPoint)
      if (mayBeLists) Unclear else markOf(own, table)
    }
  }

  /** A column's own proof decides. The table's other columns only help with one that has none. */
  private def markOf(own: Int, table: Int): DecimalMark = {
    val isAmongCommas = has(table, DecimalComma) && !has(table, DecimalPoint)
    val isAmongPoints = has(table, DecimalPoint) && !has(table, DecimalComma)
    // No program writes fractions as both `35` and `1.200`.
    val looksGrouped = has(own, Bare) && has(own, TrailingZero)

    if (has(own, DecimalPoint)) Point
    else if (has(own, DecimalComma)) Comma
    else if (has(own, AmbiguousComma)) { if (isAmongCommas) Comma else Unclear }
    else if (!has(own, AmbiguousPoint)) Unclear
    else if (isAmongPoints) Point
    else if (isAmongCommas && (looksGrouped || has(table, GroupingPoint))) Comma
    else if (looksGrouped || has(table, UnlikeAList)) Unclear
    else if (has(table, DecimalComma) && has(own, Bare | TrailingZero)) Unclear
    else PresumedPoint
  }

  private def has(spellings: Int, anyOf: Int): Boolean = (spellings & anyOf) != 0
}
