package io.github.sparkhf.formats.csv

import java.io.ByteArrayInputStream
import java.util.Locale

import scala.collection.mutable

import io.github.sparkhf.errors.DataException
import io.github.sparkhf.formats.parsing.ByteWindow
import io.github.sparkhf.formats.parsing.Content
import io.github.sparkhf.formats.parsing.Quota

/** A file's first records under one separator, and what they show of how it was saved. */
private final class CsvHead(
    val syntax: CsvSyntax,
    val records: Vector[Vector[String]],
    val spansLines: Boolean,
    options: CsvOptions
) {
  import CsvHead._

  /** How many records stand above the header: each has one cell at most, and a full row of names follows. */
  val titles: Int =
    if (!options.detectsTitle) 0
    else if (namedSeparator.contains(syntax.separator)) 1
    else {
      val count = math.max(0, records.indexWhere(_.drop(1).exists(_.trim.nonEmpty)))
      val (above, table) = records.splitAt(count)
      def isBlank = above.forall(_.head.trim.isEmpty)
      def isName = above.size == 1 && above.head.size == 1 && !above.head.head.contains(" ") && syntax.separator != ","
      if (count > 0 && count <= MaxTitleRecords && (isBlank || !isName && isHeader(table.head, table.tail))) count
      else 0
    }

  private val table = records.drop(titles + options.header.getOrElse(0))

  private val width = table.headOption.fold(0)(_.size)

  /** Spreadsheets that write semicolons do so because their numbers have a decimal comma. */
  def cells: CellSyntax = {
    val own = options.cells
    def has(spelling: String) =
      table.exists(_.exists(cell => cell.trim.matches(spelling) && !cell.trim.matches(Ambiguous)))
    val isOpen = options.detectsSeparator && syntax.separator == ";" && own.decimal.isEmpty && own.thousands.isEmpty
    if (!isOpen || !has("[-+]?\\d[\\d. ]*,\\d+") || has("[-+]?\\d+\\.\\d+")) own
    else
      own.copy(
        decimal = Some(','),
        thousands = Some(if (has("[-+]?\\d+( \\d{3})+(,\\d+)?")) ' ' else '.'),
        groupsInThrees = true
      )
  }

  /** By Excel's first line `sep=;`. */
  private def namedSeparator: Option[String] =
    records.headOption.map(_.mkString(syntax.separator)).filter(_.matches("sep=.")).map(_.takeRight(1))

  /** The share of the records that are as wide as the first, not counting empty fields beyond it. */
  private def evenness: Double =
    table.count(record => record.size >= width && record.drop(width).forall(_.isEmpty)).toDouble / table.size
}

private object CsvHead {
  private val Separators = Seq(";", "\t", "|")
  private val Records = 200
  private val LeastLines = 20
  private val MaxBytes = 1 << 20
  private val MaxTitleRecords = 10

  /** `1,500` and `1.500` have either meaning. */
  private val Ambiguous = "[-+]?[1-9]\\d{0,2}[.,]\\d{3}"

  /**
   * Looks ahead in the window. The separator is the chosen one, or the extension's unless another makes a better table.
   */
  def apply(name: String, window: ByteWindow, options: CsvOptions): CsvHead = {
    def hasEnough = window.limit >= MaxBytes || window.ahead.iterator.filter(_ == '\n').drop(LeastLines).hasNext
    while (!hasEnough && window.refill()) ()
    def under(separator: String) = parse(window, options.syntax.copy(separator = separator), options)

    if (!options.detectsSeparator) under(options.syntax.separator)
    else {
      val usual = under(if (name.toLowerCase(Locale.ROOT).split('.').contains("tsv")) "\t" else ",")
      def better: Option[CsvHead] = {
        val others = Separators.map(under).filter(head => head.width > 1 && options.names.forall(_.size == head.width))
        others.find(_.evenness == 1).orElse(others.find(usual.width <= 1 && _.evenness >= 0.5))
      }
      usual.namedSeparator.filter(_ => options.detectsTitle).map(under).getOrElse {
        if (usual.width > 1 && usual.evenness == 1) usual else better.getOrElse(usual)
      }
    }
  }

  private def parse(whole: ByteWindow, syntax: CsvSyntax, options: CsvOptions): CsvHead = {
    val bytes = whole.ahead
    val content = new Content("", "", new ByteArrayInputStream(bytes), Quota.unlimited, () => 0L)
    val window = new ByteWindow(content)
    val tokenizer = new CsvTokenizer(content, window, syntax, options.skips)
    val records = mutable.ArrayBuffer.empty[Vector[String]]
    var spansLines = false
    // A failure means that the head ends within quotes, or else the real read will report it.
    try
      while (records.size < Records && tokenizer.next() && (whole.isAtEnd || window.offset < bytes.length)) {
        records += tokenizer.texts
        spansLines ||= tokenizer.spansLines
      }
    catch { case _: DataException => spansLines = true }
    new CsvHead(syntax, records.toVector, spansLines, options)
  }

  /** Names, above rows that are told from them by numbers, or that make a wide and even table. */
  private def isHeader(cells: Vector[String], rows: Vector[Vector[String]]): Boolean = {
    def isNumber(cell: String) = cell.trim.matches("[-+]?[\\d.,]*\\d")
    cells.forall(cell => cell.trim.nonEmpty && !isNumber(cell)) && rows.nonEmpty &&
    (rows.exists(_.exists(isNumber)) || cells.size > 2 && rows.forall(_.size == cells.size))
  }
}
