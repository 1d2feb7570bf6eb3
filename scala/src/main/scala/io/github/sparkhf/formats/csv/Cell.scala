package io.github.sparkhf.formats.csv

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.parsing.SeenTypes._

/**
 * Tells what the current record holds in one column.
 *
 * @param mark
 *   how the column writes its fractions. If that is `Unclear`, each number must show it for itself
 */
private final class Cell(table: CsvTable, name: String, position: Int, mark: DecimalMark = DecimalMark.Point) {
  import Cell._

  private val syntax = table.layout.cells
  private val record = table.record
  private val ownNulls = syntax.missing.getOrElse(Some(name), syntax.missing.getOrElse(None, Set.empty[String]))
  private val hasOwnNulls = ownNulls.nonEmpty
  private val usesDefaults = !syntax.defaultMissing.contains(false)
  private val wordsAreNull = syntax.defaultMissing.contains(true)
  private val isMarkUnclear = mark == DecimalMark.Unclear
  private val usual = new NumberScanner(syntax.decimal.getOrElse('.'), syntax.thousands)
  private lazy val withComma = NumberScanner.ofDecimalCommas
  private lazy val spellings = new Spellings

  var start: Int = 0
  var end: Int = 0

  /** Holds the cell's value after `kind` gave a number. */
  var number: NumberScanner = if (mark == DecimalMark.Comma) withComma else usual

  def bytes: Array[Byte] = record.bytes

  def text: String = new String(bytes, start, end - start, UTF_8)

  /** Moves to the current record. False if the cell is null in a column of any type. */
  def load(): Boolean = position < record.size && {
    record.prepare(position)
    start = record.starts(position)
    end = record.ends(position)
    !(start == end && usesDefaults || hasOwnNulls && ownNulls(text) || wordsAreNull && NullWords(text))
  }

  def kind: Int = {
    if (isMarkUnclear) number = usual
    val found = number.scan(bytes, start, end)
    if (isMarkUnclear && found != Whole) kindByOwnSpelling
    else if (found == Text) kindOfWord
    else found
  }

  def boolean: Boolean = syntax.trues(text) || !syntax.falses(text) && text.equalsIgnoreCase("true")

  private def kindOfWord: Int =
    if (end - start > MaxNumberLength) Text
    else {
      val word = text
      val lower = word.toLowerCase(Locale.ROOT)
      if (usesDefaults && NullWords(word)) { if (lower.endsWith("nan")) NaN else NullWord }
      else if (syntax.trues(word) || syntax.falses(word) || lower == "true" || lower == "false") Bool
      else if (Infinities(lower.trim)) Infinite
      else Text
    }

  private def kindByOwnSpelling: Int = {
    val spelling = spellings.of(bytes, start, end)
    if ((spelling & Spellings.Ambiguous) != 0) throw TextErrors.ambiguousNumber(table.place, name, text)
    number = if ((spelling & Spellings.DecimalComma) != 0) withComma else usual
    val found = number.scan(bytes, start, end)
    if (found == Text) kindOfWord else found
  }
}

private object Cell {

  /** Such as `NA`: null among numbers, but a word among words. */
  final val NullWord = FirstOwn
  final val NaN = FirstOwn << 1
  final val Infinite = FirstOwn << 2

  /** With leading zeros, as a zip code. */
  final val Padded = FirstOwn << 3

  val NullWords: Set[String] =
    "NA N/A n/a #N/A #NA <NA> NULL null None NaN nan -NaN -nan 1.#IND -1.#IND 1.#QNAN -1.#QNAN"
      .split(' ')
      .toSet + "#N/A N/A"

  private val Infinities = Set("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")
}
