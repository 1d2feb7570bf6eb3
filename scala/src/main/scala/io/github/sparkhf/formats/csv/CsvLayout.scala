package io.github.sparkhf.formats.csv

import scala.collection.mutable

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.parsing.ByteWindow
import io.github.sparkhf.formats.parsing.Content

/**
 * What the head of one file says about the rest.
 *
 * @param columns
 *   in the order of the result, each with its position in a record
 * @param index
 *   the index column, if there is just one
 * @param width
 *   the most fields that a record may have
 * @param isOneRowALine
 *   whether the head has no line break within a field
 * @param headMarks
 *   the decimal mark that the head shows at each position, in a file that may have decimal commas
 */
private final case class CsvLayout(
    syntax: CsvSyntax,
    cells: CellSyntax,
    columns: Vector[(String, Int)],
    index: Option[String],
    width: Int,
    isOneRowALine: Boolean,
    headMarks: Option[Map[Int, DecimalMark]],
    guess: Option[HeadGuess]
)

private object CsvLayout {
  private val MaxHeaderBytes = 16 << 20

  /** Reads up to the first row, and gives the tokenizer that goes on from there. */
  def read(content: Content, window: ByteWindow, options: CsvOptions): (CsvLayout, CsvTokenizer) = {
    val head = CsvHead(content, window, options)
    val tokenizer = new CsvTokenizer(content, window, head.syntax, options.skips)
    val recordsBeforeRows = head.titles + options.header.map(_ + 1).getOrElse(0)
    val hasHeader = (0 until recordsBeforeRows).forall(_ => tokenizer.next()) && options.header.nonEmpty
    if (hasHeader && tokenizer.ends(tokenizer.size - 1) - tokenizer.starts(0) > MaxHeaderBytes)
      throw TextErrors.rowTooLong(
        content.at(tokenizer.line),
        MaxHeaderBytes,
        "That is too long for a header: check the file."
      )
    val rows = head.records.drop(recordsBeforeRows)
    val names = options.names.getOrElse {
      if (hasHeader) distinctNames(tokenizer.texts)
      else if (options.header.nonEmpty) Vector.empty
      else if (rows.nonEmpty) Vector.tabulate(rows.head.size)(_.toString)
      else if (window.isAtEnd) Vector.empty
      else throw TextErrors.firstRowTooFar(content.at(1))
    }

    def position(column: CsvOptions.Column, option: String): Int = column match {
      case Left(at) if names.isDefinedAt(at) => at
      case Right(name) if names.contains(name) => names.indexOf(name)
      case _ => throw TextErrors.noSuchColumn(content.at(tokenizer.line), column.merge.toString, names, option)
    }

    val rowNames = countRowNames(names, rows, options)
    val all = Vector.tabulate(rowNames)(indexName) ++ names
    val used = usedColumns(all, options, hasNames = names.nonEmpty)(position(_, "usecols"))
    val indexed: Seq[Int] = options.indexColumns match {
      case Some(chosen) if names.nonEmpty => chosen.map(position(_, "index_col"))
      case _ => 0 until rowNames
    }
    val index = indexColumns(used, indexed)
    // An index goes last, as pandas stores it in Arrow.
    val columns = used.filterNot { case (_, at) => indexed.contains(at) } ++ index
    val ignoresExtraFields = options.usedColumns.nonEmpty || options.indexColumns.contains(Nil)
    val mayHaveDecimalCommas = options.detectsSeparator && head.syntax.separator == ";" &&
      options.cells.decimal.isEmpty && options.cells.thousands.isEmpty
    val layout = CsvLayout(
      head.syntax,
      options.cells,
      columns,
      index = if (index.size == 1) Some(index.head._1) else None,
      width = if (ignoresExtraFields) Int.MaxValue else all.size,
      isOneRowALine = rows.nonEmpty && !head.spansLines,
      headMarks = if (mayHaveDecimalCommas) Some(marksOf(columns, rows)) else None,
      guess = if (hasHeader) head.guess else None
    )
    (layout, tokenizer)
  }

  /** The columns that the option `usecols` leaves, each with its position in a record. */
  private def usedColumns(all: Vector[String], options: CsvOptions, hasNames: Boolean)(
      position: CsvOptions.Column => Int
  ): Vector[(String, Int)] = options.usedColumns match {
    // As in pandas, the option `names` may name just the columns that are used.
    case Some(chosen) if options.names.exists(_.size == chosen.size) && chosen.forall(_.isLeft) =>
      all.zip(chosen.collect { case Left(at) => at }.distinct.sorted)
    case Some(chosen) if hasNames => chosen.map(position).toVector.distinct.sorted.map(at => all(at) -> at)
    case _ => all.zipWithIndex
  }

  /** The used columns at these positions. One without a name gets that of its level, as in pandas. */
  private def indexColumns(used: Vector[(String, Int)], positions: Seq[Int]): Seq[(String, Int)] = {
    val found = positions.flatMap(position => used.find { case (_, at) => at == position })
    found.zipWithIndex.map { case ((name, at), level) => (if (name == unnamed(at)) indexName(level) else name) -> at }
  }

  /** R starts each row with its name, and leaves that column out of the header. Gives the number of such columns. */
  private def countRowNames(names: Vector[String], rows: Vector[Vector[String]], options: CsvOptions): Int = {
    val isEven = rows.forall(_.size == rows.head.size) && rows.exists(_.last.nonEmpty)
    val isPossible =
      (names.size > 1 || options.names.nonEmpty) && options.indexColumns.isEmpty && options.usedColumns.isEmpty
    if (isEven && isPossible) math.max(0, rows.head.size - names.size) else 0
  }

  private def indexName(level: Int): String = s"__index_level_${level}__"

  private def unnamed(position: Int): String = s"Unnamed: $position"

  private def marksOf(columns: Vector[(String, Int)], rows: Vector[Vector[String]]): Map[Int, DecimalMark] = {
    val spellings = new Spellings
    val seen = columns.map { case (_, at) => rows.flatMap(_.lift(at)).foldLeft(0)(_ | spellings.of(_)) }
    columns.map(_._2).zip(DecimalMark.settle(seen)).toMap
  }

  /** As pandas names them: `Unnamed: 2`, and `a`, `a.1`. */
  private def distinctNames(header: Vector[String]): Vector[String] = {
    val names = header.zipWithIndex.map { case (name, index) => if (name.isEmpty) unnamed(index) else name }
    val taken = mutable.Set(names: _*)
    val repeats = mutable.Map.empty[String, Iterator[String]]
    names.map { name =>
      if (repeats.contains(name)) repeats(name).next()
      else {
        repeats(name) = Iterator.from(1).map(count => s"$name.$count").filter(taken.add)
        name
      }
    }
  }
}
