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

  /** For each column's spellings. A column's own proof decides; the others only help with one that has none. */
  def settle(columns: Seq[Int]): Seq[DecimalMark] = {
    val table = columns.filter(spellings => (spellings & NoNumber) == 0).foldLeft(0)(_ | _)
    def tableHas(spelling: Int) = (table & spelling) != 0

    columns.map { own =>
      def has(spelling: Int) = (own & spelling) != 0
      val isAmongCommas = tableHas(DecimalComma) && !tableHas(DecimalPoint)
      if (has(DecimalPoint)) Point
      else if (has(DecimalComma)) Comma
      else if (has(OpenComma)) { if (isAmongCommas) Comma else Unclear }
      else if (!has(OpenPoint)) Unclear
      else if (!tableHas(DecimalComma)) { if (tableHas(DecimalPoint)) Point else PresumedPoint }
      else if (isAmongCommas && tableHas(GroupingPoint) && has(LikeACount)) Comma
      else if (tableHas(GroupingPoint) || has(LikeACount)) Unclear
      else PresumedPoint
    }
  }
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
    if (kind == Whole) LikeACount
    else if (!only(withComma.scan(bytes, start, end), Numbers)) { if (fitsPoint) DecimalPoint else NoNumber }
    else {
      val text = new String(bytes, start, end - start, UTF_8).trim
      if (fitsPoint && !text.contains('.')) 0
      else if (fitsPoint) { if (text.endsWith("0")) OpenPoint | LikeACount else OpenPoint }
      else if (!text.contains(',') || Thousands.matcher(text).matches) OpenComma
      else if (text.contains('.')) DecimalComma | GroupingPoint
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

  /** `35` or `1.200`, which suggest that the column's points group thousands. */
  final val LikeACount = 1 << 5
  final val NoNumber = 1 << 6

  private val Thousands = """[-+]?[1-9]\d{0,2},\d{3}""".r.pattern
}
