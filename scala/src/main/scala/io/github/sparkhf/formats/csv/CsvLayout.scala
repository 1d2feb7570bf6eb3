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
 * @param width
 *   the most fields that a record may have
 * @param isOneRowALine
 *   whether the head has no line break within a field
 */
private final case class CsvLayout(
    syntax: CsvSyntax,
    cells: CellSyntax,
    columns: Vector[(String, Int)],
    width: Int,
    isOneRowALine: Boolean
)

private object CsvLayout {

  /** Reads up to the first row, and gives the tokenizer that goes on from there. */
  def read(content: Content, window: ByteWindow, options: CsvOptions): (CsvLayout, CsvTokenizer) = {
    val head = CsvHead(content.name, window, options)
    val tokenizer = new CsvTokenizer(content, window, head.syntax, options.skips)
    val before = head.titles + options.header.fold(0)(_ + 1)
    val hasHeader = (0 until before).forall(_ => tokenizer.next()) && options.header.nonEmpty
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
    // An index goes last, as pandas stores it in Arrow, and one that only counts the rows is not stored.
    val index = indexed.flatMap(at => named.find(_._2 == at)).zipWithIndex.collect {
      case ((name, at), level) if indexed.size > 1 || !countsRows(rows.map(_.lift(at).getOrElse(""))) =>
        (if (name == s"Unnamed: $at") s"__index_level_${level}__" else name) -> at
    }
    val layout = CsvLayout(
      head.syntax,
      head.cells,
      named.filterNot(column => indexed.contains(column._2)) ++ index,
      if (options.usedColumns.nonEmpty || options.indexColumns.contains(Nil)) Int.MaxValue else all.size,
      rows.nonEmpty && !head.spansLines
    )
    (layout, tokenizer)
  }

  private def countsRows(cells: Vector[String]): Boolean =
    Seq(0, 1).exists(first => cells == cells.indices.map(row => (first + row).toString))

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
