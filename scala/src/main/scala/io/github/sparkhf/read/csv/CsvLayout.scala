package io.github.sparkhf.read.csv

import java.io.ByteArrayInputStream
import java.util.Locale

import scala.collection.mutable

import io.github.sparkhf.common.HuggingFaceException
import io.github.sparkhf.common.HuggingFaceException.choices
import io.github.sparkhf.read.text.ByteWindow
import io.github.sparkhf.read.text.Content

/**
 * What the head of one file says about the rest.
 *
 * @param columns
 *   in the order of the result, each with its position in a record
 * @param width
 *   the most fields that a record may have
 * @param mayHaveDecimalCommas
 *   as files with semicolons do
 * @param isOneRowALine
 *   whether the head has no line break within a field
 */
private final case class CsvLayout(
    syntax: CsvSyntax,
    columns: Vector[(String, Int)],
    width: Int,
    mayHaveDecimalCommas: Boolean,
    isOneRowALine: Boolean
)

private object CsvLayout {
  private val Separators = Seq(";", "\t", "|")
  private val HeadRecords = 200
  private val HeadLines = 20
  private val MaxHeadBytes = 1 << 20
  private val MaxTitleRecords = 10

  /** Excel's way to name the separator. */
  private val SeparatorLine = "sep=(.)".r

  /** Reads up to the first row, and gives the tokenizer that goes on from there. */
  def read(content: Content, window: ByteWindow, options: CsvOptions): (CsvLayout, CsvTokenizer) = {
    def isSkipped(index: Long) =
      index < options.skippedFirst || options.skippedRecords.nonEmpty && options.skippedRecords(index)
    while (
      window.limit < MaxHeadBytes && window.ahead.iterator.filter(_ == '\n').take(HeadLines).size < HeadLines && window
        .refill()
    ) ()
    val heads = new Heads(window.ahead, window.isAtEnd, options, isSkipped)
    val head = if (options.detectsSeparator) heads.detect(content.name) else heads(options.syntax.separator)

    val tokenizer = new CsvTokenizer(content, window, head.syntax, isSkipped)
    val before = head.titles + options.header.fold(0)(_ + 1)
    val hasHeader = (0 until before).forall(_ => tokenizer.next()) && options.header.nonEmpty
    val rows = head.records.drop(before)
    val names = options.names.getOrElse {
      if (hasHeader) distinctNames(tokenizer.texts)
      else if (options.header.nonEmpty) Vector.empty
      else if (rows.isEmpty && !window.isAtEnd) content.fail(1, "its first row is too far in. Set the option names.")
      else Vector.tabulate(rows.headOption.fold(0)(_.size))(_.toString)
    }

    def position(option: String)(column: CsvOptions.Column): Int = {
      val index = column.fold(identity, names.indexOf(_))
      if (names.isDefinedAt(index)) index
      else
        content.fail(
          tokenizer.line,
          s"there is no column ${column.merge}. Choose from ${choices(names)} for the option $option."
        )
    }

    // R leaves the column of row names out of the header.
    val surplus = rows.headOption.fold(0)(_.size - names.size)
    val hasRowNames = surplus > 0 && options.indexColumns.isEmpty && options.usedColumns.isEmpty &&
      (names.size > 1 || options.names.nonEmpty) && rows.forall(_.size == rows.head.size) && rows.exists(
        _.last.nonEmpty
      )
    val shift = if (hasRowNames) surplus else 0
    val all = Vector.tabulate(shift)(level => s"__index_level_${level}__") ++ names
    val used = options.usedColumns.filter(_ => names.nonEmpty).fold(all.indices.toVector) { chosen =>
      val namesOnlyThose = options.names.exists(_.size == chosen.size) && chosen.forall(_.isLeft)
      chosen
        .map(column => if (namesOnlyThose) column.swap.getOrElse(0) else position("usecols")(column))
        .toVector
        .distinct
        .sorted
    }
    val named = if (used.size == all.size) all.zip(used) else used.map(index => all(index) -> index)
    val indexed =
      options.indexColumns.filter(_ => names.nonEmpty).fold[Seq[Int]](0 until shift)(_.map(position("index_col")))
    // An index goes last, as pandas stores it in Arrow, and one that only counts the rows is not stored.
    val index = indexed.flatMap(at => named.find(_._2 == at)).zipWithIndex.collect {
      case ((name, at), level) if indexed.size > 1 || !countsRows(rows.map(_.lift(at).getOrElse(""))) =>
        (if (name == s"Unnamed: $at") s"__index_level_${level}__" else name) -> at
    }
    val layout = CsvLayout(
      head.syntax,
      named.filterNot(column => indexed.contains(column._2)) ++ index,
      if (options.usedColumns.nonEmpty) Int.MaxValue else all.size,
      options.detectsSeparator && head.syntax.separator == ";",
      rows.nonEmpty && !head.spansLines
    )
    (layout, tokenizer)
  }

  private def countsRows(cells: Vector[String]): Boolean =
    cells.indices.forall(row => cells(row) == row.toString) || cells.indices.forall(row =>
      cells(row) == (row + 1).toString
    )

  /** As pandas names them: `Unnamed: 2`, and `a`, `a.1`. */
  private def distinctNames(header: Vector[String]): Vector[String] = {
    val names = header.zipWithIndex.map { case (name, index) => if (name.isEmpty) s"Unnamed: $index" else name }
    val taken = mutable.Set(names: _*)
    val repeats = mutable.Map.empty[String, Iterator[String]]
    names.map { name =>
      repeats.get(name).map(_.next()).getOrElse {
        repeats(name) = Iterator.from(1).map(count => s"$name.$count").filter(taken.add)
        name
      }
    }
  }

  /** The first records under one separator. */
  private final class Head(
      val syntax: CsvSyntax,
      val records: Vector[Vector[String]],
      val spansLines: Boolean,
      options: CsvOptions
  ) {

    /** The records above the header: each has one cell at most, and a full row of names follows. */
    val titles: Int =
      if (!options.detectsTitle) 0
      else if (records.headOption.exists(_.mkString(syntax.separator) == s"sep=${syntax.separator}")) 1
      else {
        val count = records.indexWhere(_.drop(1).exists(_.trim.nonEmpty))
        def isNumber(cell: String) = cell.trim.matches("[-+]?[\\d.,]*\\d")
        def isHeader(cells: Vector[String], rows: Vector[Vector[String]]) =
          cells.forall(cell => cell.trim.nonEmpty && !isNumber(cell)) && rows.nonEmpty &&
            (rows.exists(_.exists(isNumber)) || cells.size > 2 && rows.forall(_.size == cells.size))
        val isBlank = records.take(count).forall(_.head.trim.isEmpty)
        if (count > 0 && count <= MaxTitleRecords && (isBlank || isHeader(records(count), records.drop(count + 1))))
          count
        else 0
      }

    private val table = records.drop(titles + options.header.getOrElse(0))

    val width: Int = table.headOption.fold(0)(_.size)

    /** The share of the records that are as wide as the first, not counting empty fields beyond it. */
    def evenness: Double =
      table.count(cells => cells.size >= width && cells.drop(width).forall(_.isEmpty)).toDouble / table.size
  }

  private final class Heads(bytes: Array[Byte], isWhole: Boolean, options: CsvOptions, isSkipped: Long => Boolean) {
    def apply(separator: String): Head = {
      val syntax = options.syntax.copy(separator = separator)
      val content = new Content("", "", new ByteArrayInputStream(bytes), Long.MaxValue, () => 0L)
      val window = new ByteWindow(content)
      val tokenizer = new CsvTokenizer(content, window, syntax, isSkipped)
      val records = mutable.ArrayBuffer.empty[Vector[String]]
      var spansLines = false
      try
        while (records.size < HeadRecords && tokenizer.next() && (isWhole || window.offset < bytes.length)) {
          records += tokenizer.texts
          spansLines ||= tokenizer.spansLines
        }
      catch {
        case _: HuggingFaceException => spansLines = true
      } // The head ends within quotes, or the real read will say what is wrong.
      new Head(syntax, records.toVector, spansLines, options)
    }

    /** The extension's separator, unless another makes a better table. */
    def detect(name: String): Head = {
      val usual = apply(if (name.toLowerCase(Locale.ROOT).split('.').contains("tsv")) "\t" else ",")
      lazy val others = Separators.filter(_ != usual.syntax.separator).map(apply).filter(_.width > 1)
      usual.records.headOption.map(_.mkString(usual.syntax.separator)) match {
        case Some(SeparatorLine(separator)) if options.detectsTitle => apply(separator)
        case _ if usual.width > 1 && usual.evenness == 1 => usual
        case _ =>
          others.find(_.evenness == 1).orElse(others.find(usual.width <= 1 && _.evenness >= 0.5)).getOrElse(usual)
      }
    }
  }
}
