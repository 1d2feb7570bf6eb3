package io.github.sparkhf.formats.csv

import java.nio.charset.StandardCharsets.UTF_8

import io.github.sparkhf.formats.parsing.SeenTypes._

/** Tells what the spelling of a cell shows of the decimal mark, as bits that can be summed up over a column. */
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
      else if (fitsPoint) { if (text.endsWith("0")) AmbiguousPoint | TrailingZero else AmbiguousPoint }
      else if (!text.contains(',') || Thousands.matcher(text).matches) AmbiguousComma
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
  final val AmbiguousPoint = 1 << 3

  /** `1,500` or `1 500`, which is a number only beside decimal commas. */
  final val AmbiguousComma = 1 << 4
  final val Ambiguous = AmbiguousPoint | AmbiguousComma

  /** `35` */
  final val Bare = 1 << 5

  /** `1.200` */
  final val TrailingZero = 1 << 6

  /** A decimal comma with more than one digit on either side, as in `12,5`. */
  final val UnlikeAList = 1 << 7
  final val NoNumber = 1 << 8

  private val Thousands = """[-+]?[1-9]\d{0,2},\d{3}""".r.pattern
}
