package io.github.sparkhf.formats.csv

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale

import io.github.sparkhf.formats.parsing.SeenTypes
import io.github.sparkhf.formats.parsing.SeenTypes._

/** Tells what the current record holds in one column, and reads numbers straight from the bytes. */
private final class Cell(table: CsvTable, name: String, position: Int) {
  import Cell._

  private val syntax = table.layout.cells
  private val record = table.record
  private val ownNulls = syntax.missing.getOrElse(Some(name), syntax.missing.getOrElse(None, Set.empty[String]))
  private val hasOwnNulls = ownNulls.nonEmpty
  private val usesDefaults = !syntax.defaultMissing.contains(false)
  private val wordsAreNull = syntax.defaultMissing.contains(true)
  private val point = syntax.decimal.getOrElse('.')
  private val grouping = syntax.thousands.fold(Int.MinValue)(_.toInt)

  var start: Int = 0
  var end: Int = 0

  // The last number: its digits, if they fit, and the power of ten to scale them by.
  private var digits = 0L
  private var isExact = false
  private var isNegative = false
  private var scale = 0

  def bytes: Array[Byte] = record.bytes

  def text: String = new String(bytes, start, end - start, UTF_8)

  /** Moves to the current record. False if the cell is null in a column of any type. */
  def load(): Boolean = position < record.size && {
    record.prepare(position)
    start = record.starts(position)
    end = record.ends(position)
    !(start == end && usesDefaults || hasOwnNulls && ownNulls(text) || wordsAreNull && NullWords(text))
  }

  def kind: Int = scanNumber() match {
    case Text =>
      val word = text
      val lower = word.toLowerCase(Locale.ROOT)
      if (usesDefaults && NullWords(word)) { if (lower.endsWith("nan")) NaN else NullWord }
      else if (syntax.trues(word) || syntax.falses(word) || lower == "true" || lower == "false") Bool
      else if (Infinities(lower.trim)) Infinite
      else Text
    case number => number
  }

  def boolean: Boolean = syntax.trues(text) || !syntax.falses(text) && text.equalsIgnoreCase("true")

  /** After `kind` gave `Whole`. */
  def long: Long = if (!isExact) plain.toLong else if (isNegative) -digits else digits

  /** After `kind` gave a number. Small powers of ten are exact, so one operation rounds correctly. */
  def double: Double =
    if (!isExact || digits > MaxExactDigits || math.abs(scale) >= PowersOfTen.length) plain.toDouble
    else {
      val size = if (scale < 0) digits / PowersOfTen(-scale) else digits * PowersOfTen(scale)
      if (isNegative) -size else size
    }

  /** A number as Java spells it. */
  def plain: String = {
    val written = text.trim
    val ungrouped = if (syntax.thousands.isEmpty) written else written.filter(_ != grouping)
    ungrouped.replace(point, '.')
  }

  private def scanNumber(): Int = {
    val in = bytes
    var at = start
    var until = end
    while (at < until && (in(at) == ' ' || in(at) == '\t')) at += 1
    while (at < until && (in(until - 1) == ' ' || in(until - 1) == '\t')) until -= 1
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
      else goesOn = in(at) == grouping && count > 0 && pointAt < 0
      if (goesOn) at += 1
    }
    if (pointAt < 0) wholeCount = count
    scale = wholeCount - count
    val hasExponent = at < until && count > 0 && (in(at) | 0x20) == 'e' && isExponent(at + 1, until)
    isExact = significant <= 18 && !hasExponent
    val isGrouped = (if (pointAt < 0) at else pointAt) - first > wholeCount

    if (count == 0 || at < until && !hasExponent) Text
    else if (isGrouped && syntax.groupsInThrees && !InThrees.matcher(text.trim).matches) Text
    else if (wholeCount > 1 && in(first) == '0') Padded
    else if (hasExponent || nonZeroDecimals != 0 || pointAt >= 0 && wholeCount > 18) Fraction
    else if (pointAt >= 0) WholeFraction
    else if (isExact || count == 19 && BigInt(plain).isValidLong) Whole
    else SeenTypes.ofDigits(count).getOrElse(Text)
  }

  private def isExponent(from: Int, until: Int): Boolean = {
    val first = if (from < until && (bytes(from) == '-' || bytes(from) == '+')) from + 1 else from
    first < until && (first until until).forall(at => bytes(at) >= '0' && bytes(at) <= '9')
  }
}

private object Cell {

  /** Such as `NA`: null among numbers, but a word among words. */
  final val NullWord = FirstOwn
  final val NaN = FirstOwn << 1
  final val Infinite = FirstOwn << 2

  /** With leading zeros, as a zip code. */
  final val Padded = FirstOwn << 3

  private val InThrees = """[-+]?[1-9]\d{0,2}([. ]\d{3})+(,\d+)?""".r.pattern
  private val MaxExactDigits = 1L << 53
  private val PowersOfTen = Array.tabulate(23)(power => s"1e$power".toDouble)
  private val Infinities = Set("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")
  private val NullWords =
    "NA N/A n/a #N/A #NA <NA> NULL null None NaN nan -NaN -nan 1.#IND -1.#IND 1.#QNAN -1.#QNAN"
      .split(' ')
      .toSet + "#N/A N/A"
}
