package io.github.sparkhf.formats.csv

import java.io.ByteArrayInputStream
import java.util.Locale

import scala.collection.mutable

import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.parsing.ByteWindow
import io.github.sparkhf.formats.parsing.Content
import io.github.sparkhf.formats.parsing.Quota

/** How the first line of a file was taken: as a title, or as a header of so many fields. */
private final case class HeadGuess(firstLine: String, isTitle: Boolean, fields: Int)

/**
 * A file's first records under one separator, and what they show of how it was saved.
 *
 * @param lines
 *   on which each record starts
 */
private final class CsvHead(
    val syntax: CsvSyntax,
    val records: Vector[Vector[String]],
    lines: Vector[Long],
    val spansLines: Boolean,
    isUsualSeparator: Boolean,
    options: CsvOptions
) {
  private val firstLine: String = records.take(1).flatten.mkString(syntax.separator)

  /** Excel lets a file name its separator in a first line such as `sep=;`. */
  private val namedSeparator: Option[String] =
    if (options.detectsTitle && firstLine.matches("sep=.")) Some(firstLine.takeRight(1)) else None

  /** How many records stand above the header. */
  val titles: Int =
    if (!options.detectsTitle) 0
    else if (namedSeparator.contains(syntax.separator)) 1
    else new Titles(records, lines, syntax.separator, isUsualSeparator).count

  private val table = records.drop(titles + options.header.getOrElse(0))
  private val header = table.headOption.getOrElse(Vector.empty)
  private val rows = table.drop(1)

  def guess: Option[HeadGuess] =
    records.headOption.map(first => HeadGuess(firstLine, titles > 0, if (titles > 0) 0 else first.size))

  /** Whether the header has the separator, and each row as many fields, not counting empty ones beyond them. */
  private def isEvenTable: Boolean =
    header.size > 1 && rows.forall(row => row.size >= header.size && row.drop(header.size).forall(_.isEmpty))

  /** Of two even tables: whether this one has more columns, or explains the other's commas as decimal marks. */
  private def castsDoubtOn(usual: CsvHead): Boolean = {
    val spellings = new Spellings
    def hasDecimalCommas = rows.flatten.exists(cell => (spellings.of(cell) & Spellings.DecimalComma) != 0)
    val names = header.count(_.nonEmpty)
    rows.nonEmpty && names > 1 && (names > usual.header.size || hasDecimalCommas)
  }

  /** Whether the header and at least half of the rows have the separator. */
  private def isRoughTable: Boolean = header.size > 1 && 2 * rows.count(_.size > 1) >= rows.size
}

private object CsvHead {
  private val Separators = Seq(";", "\t", "|", ",")
  private val Records = 200
  private val LeastLines = 20
  private val MaxBytes = 1 << 20

  /** Looks ahead in the window. The separator is the chosen one, or else the extension's unless another fits better. */
  def apply(content: Content, window: ByteWindow, options: CsvOptions): CsvHead = {
    def hasEnough = window.limit >= MaxBytes || window.ahead.iterator.filter(_ == '\n').drop(LeastLines).hasNext
    while (!hasEnough && window.refill()) ()

    val isTsv = content.name.toLowerCase(Locale.ROOT).split('.').contains("tsv")
    val usualSeparator = if (!options.detectsSeparator) options.syntax.separator else if (isTsv) "\t" else ","
    def under(separator: String) = parse(window, separator, separator == usualSeparator, options)
    def others(separators: Seq[String]) =
      separators.filter(_ != usualSeparator).map(under).filter(head => options.names.forall(_.size == head.header.size))

    val usual = under(usualSeparator)
    if (!options.detectsSeparator) usual
    else if (usual.namedSeparator.nonEmpty) under(usual.namedSeparator.get)
    else if (usual.isEvenTable && usual.titles == 0) {
      // As in the header `name;price, net` above decimal commas.
      val inHeader = if (isTsv || options.header.isEmpty) Nil else Separators.filter(usual.header.mkString.contains(_))
      for (rival <- others(inHeader) if rival.isEvenTable && rival.castsDoubtOn(usual))
        throw TextErrors.ambiguousSeparator(content.at(1), usualSeparator, rival.syntax.separator)
      usual
    } else {
      val heads = others(Separators)
      val even = (usual +: heads).filter(_.isEvenTable)
      if (even.nonEmpty) even.minBy(_.titles)
      else if (usual.header.size > 1 || options.header.isEmpty) usual
      // Commas are too common in text for a rough table to show anything.
      else heads.find(head => head.isRoughTable && head.syntax.separator != ",").getOrElse(usual)
    }
  }

  private def parse(whole: ByteWindow, separator: String, isUsual: Boolean, options: CsvOptions): CsvHead = {
    val syntax = options.syntax.copy(separator = separator)
    val bytes = whole.ahead
    val content = new Content("", "", new ByteArrayInputStream(bytes), Quota.unlimited, () => 0L)
    val window = new ByteWindow(content)
    // Doubtful quotes are left for the real read to report, under the right separator.
    val tokenizer = new CsvTokenizer(content, window, syntax.copy(doubtsQuotes = false), options.skips)
    val records = mutable.ArrayBuffer.empty[Vector[String]]
    val lines = Vector.newBuilder[Long]
    var spansLines = false
    // A failure means that the head ends within quotes, or else the real read will report it.
    try
      while (records.size < Records && tokenizer.next() && (whole.isAtEnd || window.offset < bytes.length)) {
        records += tokenizer.texts
        lines += tokenizer.line
        spansLines ||= tokenizer.spansLines
      }
    catch { case _: DataException => spansLines = true }
    new CsvHead(syntax, records.toVector, lines.result(), spansLines, isUsual, options)
  }
}
