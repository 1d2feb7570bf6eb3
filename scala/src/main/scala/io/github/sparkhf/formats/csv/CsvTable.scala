package io.github.sparkhf.formats.csv

import org.slf4j.LoggerFactory

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.parsing.ByteWindow
import io.github.sparkhf.formats.parsing.Content
import io.github.sparkhf.formats.parsing.SplitRule

/** The rows of a file or part: its records after the header, checked against the header's width. */
private final class CsvTable(
    val content: Content,
    window: ByteWindow,
    val layout: CsvLayout,
    val record: CsvTokenizer,
    options: CsvOptions
) {
  private val maxRows = options.maxRows.getOrElse(Long.MaxValue)
  private var rows = 0L

  def count: Long = rows

  def offset: Long = window.offset

  def next(): Boolean = {
    var found = false
    while (!found && rows < maxRows && record.next()) found = record.size <= layout.width || keepsLongRecord
    if (found) rows += 1
    found
  }

  /** How a message names the current row. */
  def place: String = content.at(record.line)

  /** Decides on a record with more fields than the header. It is kept only if those are empty. */
  private def keepsLongRecord: Boolean = {
    def problem = TextErrors.tooManyFields(place, record.size, layout.width)
    options.onBadLines match {
      case _ if (layout.width until record.size).forall(record.text(_).trim.isEmpty) => true
      case "error" => throw problem
      case "warn" =>
        LoggerFactory.getLogger(classOf[CsvTable]).warn(s"Skipped a row. ${problem.getMessage}")
        false
      case _ => false
    }
  }
}

private object CsvTable {
  private val QuietBytes = 1 << 20
  private val QuietBytesInSample = 64 << 10

  def apply(content: Content, options: CsvOptions): CsvTable = {
    val window = new ByteWindow(content)
    val (layout, tokenizer) = CsvLayout.read(content, window, options)
    new CsvTable(content, window, layout, tokenizer, options)
  }

  def divide[A](head: Content, options: CsvOptions, read: CsvTable => Iterator[A]): Option[SplitRule[A]] =
    if (options.maxRows.nonEmpty || options.skippedRecords.nonEmpty) None
    else {
      val first = CsvTable(head, options)
      val layout = first.layout
      val quietBytes =
        if (!layout.isOneRowALine || options.isMultiLine) None
        else if (head.quota.isLimited) Some(QuietBytesInSample)
        else Some(QuietBytes)
      def later(content: Content) = {
        val window = new ByteWindow(content)
        read(
          new CsvTable(content, window, layout, new CsvTokenizer(content, window, layout.syntax, _ => false), options)
        )
      }
      // The first part must see the same head, or it might take the file for another kind.
      CsvBoundary
        .of(layout.syntax, quietBytes)
        .map(SplitRule(_, head.count, later))
    }
}
