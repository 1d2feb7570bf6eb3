package io.github.sparkhf.formats.csv

import java.nio.charset.StandardCharsets.UTF_8

import io.github.sparkhf.formats.parsing.SeenTypes._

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
    else if (has(own, OpenComma)) { if (isAmongCommas) Comma else Unclear }
    else if (!has(own, OpenPoint)) Unclear
    else if (isAmongPoints) Point
    else if (isAmongCommas && (looksGrouped || has(table, GroupingPoint))) Comma
    else if (looksGrouped || has(table, UnlikeAList)) Unclear
    else if (has(table, DecimalComma) && has(own, Bare | TrailingZero)) Unclear
    else PresumedPoint
  }

  private def has(spellings: Int, anyOf: Int): Boolean = (spellings & anyOf) != 0
}

/** Tells what the spelling of a cell shows of the decimal mark. */
private final class Spellings {
  import Spellings._

  private val withPoint = new NumberScanner('.', None)
  private val withComma = NumberScanner.ofDecimalCommas

  def of(cell: String): Int = {
    val bytes = cell.getBytes(UTF_8)
    if (cell.isEmpty || Cell.NullWords(cell)) 0 else of(bytes, 0, bytes.length)
  }

  def of(bytes: Array[Byte], start: Int, end: Int): Int = {
    val kind = withPoint.scan(bytes, start, end)
    val fitsPoint = only(kind, Numbers)
    if (kind == Whole) Bare
    else if (!only(withComma.scan(bytes, start, end), Numbers)) { if (fitsPoint) DecimalPoint else NoNumber }
    else {
      val text = new String(bytes, start, end - start, UTF_8).trim
      if (fitsPoint && !text.contains('.')) 0
      else if (fitsPoint) { if (text.endsWith("0")) OpenPoint | TrailingZero else OpenPoint }
      else if (!text.contains(',') || Thousands.matcher(text).matches) OpenComma
      else if (text.contains('.')) DecimalComma | GroupingPoint | UnlikeAList
      else if (text.length > "1,2".length) DecimalComma | UnlikeAList
      else DecimalComma
    }
  }
}

private object Spellings {

  /** `12.5` */
  final val DecimalPoint = 1

  /** `12,5` */
  final val DecimalComma = 1 << 1

  /** `1.234,5` */
  final val GroupingPoint = 1 << 2

  /** `1.500`, which has a different value under each mark. */
  final val OpenPoint = 1 << 3

  /** `1,500` or `1 500`, which is a number only beside decimal commas. */
  final val OpenComma = 1 << 4
  final val Open = OpenPoint | OpenComma

  /** `35` */
  final val Bare = 1 << 5

  /** `1.200` */
  final val TrailingZero = 1 << 6

  /** A decimal comma with more than one digit on either side, as in `12,5`. */
  final val UnlikeAList = 1 << 7
  final val NoNumber = 1 << 8

  private val Thousands = """[-+]?[1-9]\d{0,2},\d{3}""".r.pattern
}
