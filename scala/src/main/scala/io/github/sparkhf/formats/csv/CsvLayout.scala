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
    val before = head.titles + options.header.fold(0)(_ + 1)
    val hasHeader = (0 until before).forall(_ => tokenizer.next()) && options.header.nonEmpty
    if (hasHeader && tokenizer.ends(tokenizer.size - 1) - tokenizer.starts(0) > MaxHeaderBytes)
      throw TextErrors.rowTooLong(
        content.at(tokenizer.line),
        MaxHeaderBytes,
        "That is too long for a header: check the file."
      )
    val rows = head.records.drop(before)
    val names = options.names.getOrElse {
      if (hasHeader) distinctNames(tokenizer.texts)
      else if (options.header.nonEmpty) Vector.empty
      else if (rows.isEmpty && !window.isAtEnd) throw TextErrors.firstRowTooFar(content.at(1))
      else Vector.tabulate(rows.headOption.fold(0)(_.size))(_.toString)
    }

    def position(option: String)(column: CsvOptions.Column): Int = {
      val index = column.fold(identity, names.indexOf(_))
      if (names.isDefinedAt(index)) index
      else throw TextErrors.noSuchColumn(content.at(tokenizer.line), column.merge.toString, names, option)
    }

    // R leaves the column of row names out of the header.
    val surplus = rows.headOption.fold(0)(_.size - names.size)
    val isEven = rows.forall(_.size == rows.head.size) && rows.exists(_.last.nonEmpty)
    val hasRowNames = surplus > 0 && isEven && (names.size > 1 || options.names.nonEmpty) &&
      options.indexColumns.isEmpty && options.usedColumns.isEmpty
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
    // An index goes last, as pandas stores it in Arrow.
    val index = indexed.flatMap(at => named.find(_._2 == at)).zipWithIndex.map { case ((name, at), level) =>
      (if (name == s"Unnamed: $at") s"__index_level_${level}__" else name) -> at
    }
    val columns = named.filterNot(column => indexed.contains(column._2)) ++ index
    val mayHaveDecimalCommas = options.detectsSeparator && head.syntax.separator == ";" &&
      options.cells.decimal.isEmpty && options.cells.thousands.isEmpty
    val layout = CsvLayout(
      head.syntax,
      options.cells,
      columns,
      if (index.size == 1) Some(index.head._1) else None,
      if (options.usedColumns.nonEmpty || options.indexColumns.contains(Nil)) Int.MaxValue else all.size,
      rows.nonEmpty && !head.spansLines,
      if (mayHaveDecimalCommas) Some(marksOf(columns, rows)) else None,
      if (hasHeader) head.guess else None
    )
    (layout, tokenizer)
  }

  private def marksOf(columns: Vector[(String, Int)], rows: Vector[Vector[String]]): Map[Int, DecimalMark] = {
    val spellings = new Spellings
    val seen = columns.map { case (_, at) => rows.flatMap(_.lift(at)).foldLeft(0)(_ | spellings.of(_)) }
    columns.map(_._2).zip(DecimalMark.settle(seen)).toMap
  }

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
}
