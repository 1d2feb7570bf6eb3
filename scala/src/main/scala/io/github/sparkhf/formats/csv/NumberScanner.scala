package io.github.sparkhf.formats.csv

import java.nio.charset.StandardCharsets.UTF_8

import io.github.sparkhf.formats.parsing.SeenTypes
import io.github.sparkhf.formats.parsing.SeenTypes._

/**
 * Reads numbers straight from bytes. All but `scan` are about the number that was scanned last.
 *
 * @param groupsInThrees
 *   whether `thousands` or a space counts only where it belongs, so that `31.01.2024` is no number
 */
private final class NumberScanner(point: Char, thousands: Option[Char], groupsInThrees: Boolean = false) {
  import NumberScanner._

  private val grouping = thousands.fold(Int.MinValue)(_.toInt)

  // The number without the blanks around it.
  private var bytes: Array[Byte] = _
  private var from = 0
  private var until = 0

  // Its digits, if they fit, and the power of ten to scale them by.
  private var digits = 0L
  private var isExact = false
  private var isNegative = false
  private var scale = 0

  /** The kind of number, or `Text`. */
  def scan(in: Array[Byte], start: Int, end: Int): Int = if (end - start > MaxNumberLength) Text
  else {
    bytes = in
    from = start
    until = end
    while (from < until && (in(from) == ' ' || in(from) == '\t')) from += 1
    while (from < until && (in(until - 1) == ' ' || in(until - 1) == '\t')) until -= 1
    var at = from
    isNegative = at < until && in(at) == '-'
    if (isNegative || at < until && in(at) == '+') at += 1
    val first = at
    var count, significant, nonZeroDecimals = 0
    var wholeCount, pointAt = -1
    var goesOn = true
    digits = 0
    while (goesOn && at < until) {
      val digit = in(at) - '0'
      if (digit >= 0 && digit <= 9) {
        digits = 10 * digits + digit
        count += 1
        if (significant > 0 || digit > 0) significant += 1
        if (pointAt >= 0) nonZeroDecimals |= digit
      } else if (pointAt < 0 && in(at) == point) { pointAt = at; wholeCount = count }
      else goesOn = isGrouping(in(at).toInt) && count > 0 && pointAt < 0
      if (goesOn) at += 1
    }
    if (pointAt < 0) wholeCount = count
    scale = wholeCount - count
    val hasExponent = at < until && count > 0 && (in(at) | 0x20) == 'e' && isExponent(at + 1)
    isExact = significant <= 18 && !hasExponent
    val isGrouped = (if (pointAt < 0) at else pointAt) - first > wholeCount

    if (count == 0 || at < until && !hasExponent) Text
    else if (isGrouped && groupsInThrees && !InThrees.matcher(written).matches) Text
    // A hash such as 12e3456 would be infinite.
    else if (hasExponent && in(at + 1) != '-' && until - at > 3 && plain.toDouble.isInfinite) Text
    else if (wholeCount > 1 && in(first) == '0') Cell.Padded
    else if (hasExponent || nonZeroDecimals != 0 || pointAt >= 0 && wholeCount > 18) Fraction
    else if (pointAt >= 0) WholeFraction
    else if (isExact || count == 19 && BigInt(plain).isValidLong) Whole
    else SeenTypes.ofDigits(count).getOrElse(Text)
  }

  /** After `scan` gave `Whole`. */
  def long: Long = if (!isExact) plain.toLong else if (isNegative) -digits else digits

  /** Small powers of ten are exact, so one operation rounds correctly. */
  def double: Double =
    if (!isExact || digits > MaxExactDigits || math.abs(scale) >= PowersOfTen.length) plain.toDouble
    else {
      val size = if (scale < 0) digits / PowersOfTen(-scale) else digits * PowersOfTen(scale)
      if (isNegative) -size else size
    }

  /** Whether the number, of the kind that `scan` gave, is an integer that a double would round. */
  def isBeyondDouble(kind: Int): Boolean =
    if (kind == Whole) !fitsDouble(long) else (kind == Wide || kind == Widest) && !fitsDouble(plain)

  /** As Java spells it. */
  def plain: String = {
    val ungrouped = if (thousands.isEmpty) written else written.filterNot(sign => isGrouping(sign.toInt))
    ungrouped.replace(point, '.')
  }

  private def written: String = new String(bytes, from, until - from, UTF_8)

  /** Takes a byte or a character. Outside ASCII it may be a no-break space, which `InThrees` then checks. */
  private def isGrouping(sign: Int): Boolean =
    sign == grouping || groupsInThrees && (sign == ' ' || sign < 0 || sign > 127)

  private def isExponent(start: Int): Boolean = {
    val first = if (start < until && (bytes(start) == '-' || bytes(start) == '+')) start + 1 else start
    first < until && (first until until).forall(at => bytes(at) >= '0' && bytes(at) <= '9')
  }
}

private object NumberScanner {
  private val InThrees = """[-+]?[1-9]\d{0,2}([.\p{Zs}]\d{3})+(,\d+)?""".r.pattern
  private val MaxExactDigits = 1L << 53
  private val PowersOfTen = Array.tabulate(23)(power => s"1e$power".toDouble)

  /** For `1.234,5` and `1 234,5`. */
  def ofDecimalCommas: NumberScanner = new NumberScanner(',', Some('.'), groupsInThrees = true)
}
