package io.github.sparkhf.formats.csv

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays
import java.util.regex.Pattern

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.parsing.ByteWindow
import io.github.sparkhf.formats.parsing.Content

/**
 * Cuts CSV into records by pandas' rules, without copying or decoding: a field is a range of `bytes`.
 *
 * @param isSkipped
 *   for a record's index, blank ones counted
 */
private final class CsvTokenizer(content: Content, window: ByteWindow, syntax: CsvSyntax, isSkipped: Long => Boolean) {
  import CsvTokenizer._

  /** Of the current record. */
  var size: Int = 0
  var line: Long = 0L
  var bytes: Array[Byte] = _
  var starts: Array[Int] = new Array(16)
  var ends: Array[Int] = new Array(16)

  /** The fields whose quotes and escapes are still in them. */
  private var isRaw = new Array[Boolean](16)
  private var index = -1L
  private var breaks = 0

  private val pattern = if (syntax.isPattern) Pattern.compile(syntax.separator) else null
  private val separator = if (syntax.separator.length == 1) syntax.separator.getBytes(UTF_8) else Array(NoByte)
  private val quote = if (syntax.isPattern) NoByte else byteOf(syntax.quote)
  private val escape = byteOf(syntax.escape)
  private val lineEnd = syntax.lineEnd.getOrElse('\n').toByte
  private val splitsAtBlanks = syntax.splitsAtBlanks
  private val doubtsQuotedTabs = syntax.doubtsQuotes && syntax.separator == "\t"
  private val roles = new Array[Byte](256)
  for (sign <- if (splitsAtBlanks) " \t".getBytes(UTF_8) else separator.take(1)) roles(sign & 0xff) = Separator
  roles(lineEnd & 0xff) = LineEnd
  if (syntax.lineEnd.isEmpty) roles('\r') = LineEnd
  for (sign <- syntax.comment) roles(sign) = Comment
  for (sign <- syntax.escape) roles(sign) = Escape

  def spansLines: Boolean = breaks > 0

  def next(): Boolean = {
    var found = false
    var emptyLines = 0
    while (!found && (window.position < window.limit || window.refill())) {
      val start = window.position
      val end = scan()
      if (end == NeedsMore) window.refill()
      else {
        line = window.line
        window.line += breaks + 1
        window.position = end
        index += 1
        if (!isSkipped(index)) {
          found = roles(bytes(start) & 0xff) != Comment && !(syntax.skipsBlankLines && isBlank(start))
          if (!found) emptyLines += 1
          if (emptyLines > Content.MaxEmptyLines)
            throw TextErrors.tooManyEmptyLines(content.at(line), Content.MaxEmptyLines)
          if (breaks > 0 && doubtsQuotedTabs && isSeveralRows(start, end)) throw TextErrors.strayQuote(content.at(line))
        }
      }
    }
    if (found && pattern != null) splitByPattern()
    found
  }

  /** Call before using the field's range. */
  def prepare(field: Int): Unit = if (isRaw(field)) {
    var from = starts(field)
    var to = from
    var isQuoted = bytes(from) == quote
    if (isQuoted) from += 1
    while (from < ends(field)) {
      val hasNext = from + 1 < ends(field)
      val isDoubled = isQuoted && bytes(from) == quote && syntax.doublesQuotes && hasNext && bytes(from + 1) == quote
      if (isQuoted && bytes(from) == quote && !isDoubled) isQuoted = false
      else {
        if (isDoubled || bytes(from) == escape && hasNext) from += 1
        bytes(to) = bytes(from)
        to += 1
      }
      from += 1
    }
    ends(field) = to
    isRaw(field) = false
  }

  def text(field: Int): String = {
    prepare(field)
    new String(bytes, starts(field), ends(field) - starts(field), UTF_8)
  }

  def texts: Vector[String] = Vector.tabulate(size)(text)

  private def isBlank(start: Int): Boolean =
    size == 1 && bytes(start) != quote && (starts(0) until ends(0)).forall(at => bytes(at) == ' ' || bytes(at) == '\t')

  /**
   * Whether each line of the record looks like a whole row. Tab-separated files are often written without quoting. A
   * doubled quote shows that this one was not, and a line that begins with a tab is indented text.
   */
  private def isSeveralRows(start: Int, end: Int): Boolean = !isRaw.view.take(size).exists(identity) && {
    val tabsInFirstLine = countTabs(start, window.find(start, '\n', '\n', '\n'))
    var isEven = tabsInFirstLine >= math.max(1, size - 1)
    var at = start
    while (isEven && at < end) {
      val break = window.find(at, '\n', '\n', '\n')
      isEven = countTabs(at, break) == tabsInFirstLine && (bytes(at) != '\t' || bytes(start) == '\t')
      at = break + 1
    }
    isEven
  }

  private def countTabs(start: Int, end: Int): Int = (start until end).count(bytes(_) == '\t')

  /** For a field that goes on after its closing quote: whether the quotes took in the ends of fields or rows. */
  private def swallowsFields(start: Int, closed: Int, end: Int): Boolean = {
    val isInView = window.isAtEnd || end + MaxSignBytes <= window.limit
    isInView && (closed until end).exists(bytes(_) != ' ') &&
    (start until closed).exists(at => bytes(at) == '\n' || doubtsQuotedTabs && bytes(at) == '\t')
  }

  /** Marks the fields of the record at the window's position, and gives its end. */
  private def scan(): Int = {
    bytes = window.bytes
    size = 0
    breaks = 0
    var at = window.position
    var role = Separator
    while (role == Separator) {
      if (splitsAtBlanks || syntax.skipsSpaces)
        while (at < window.limit && (bytes(at) == ' ' || splitsAtBlanks && bytes(at) == '\t')) at += 1
      val start = at
      at = scanField(start)
      role = if (at < window.limit) roles(bytes(at) & 0xff) else LineEnd
      if (role == Separator) at += separator.length else if (splitsAtBlanks && at == start && size > 1) size -= 1
    }
    if (role == Comment) at = window.find(at, lineEnd, if (syntax.lineEnd.isEmpty) '\r' else lineEnd, lineEnd)
    // The byte after a CR, or the rest of a separator, has to be in view too.
    if (at + MaxSignBytes > window.limit && !window.isAtEnd) NeedsMore
    else if (at + 1 < window.limit && bytes(at) == '\r' && bytes(at + 1) == '\n' && syntax.lineEnd.isEmpty) at + 2
    else math.min(at + 1, window.limit)
  }

  private def scanField(start: Int): Int = {
    val limit = window.limit
    var at = start
    var raw = false
    var isOpen = at < limit && bytes(at) == quote
    val isQuoted = isOpen
    if (isOpen) at += 1
    while (isOpen && at < limit) {
      at = window.find(at, quote, escape, '\n')
      if (at == limit) ()
      else if (bytes(at) == '\n') { breaks += 1; at += 1 }
      else if (bytes(at) != quote || syntax.doublesQuotes && at + 1 < limit && bytes(at + 1) == quote) {
        raw = true; at += 2
      } else { isOpen = false; at += 1 }
    }
    if (isOpen && window.isAtEnd) throw TextErrors.unclosedQuote(content.at(window.line))
    val closed = at
    var isPlain = true
    while (isPlain) {
      while (at < limit && roles(bytes(at) & 0xff) == 0) at += 1
      if (at < limit && roles(bytes(at) & 0xff) == Escape) { raw = true; at += 2 }
      else if (separator.length > 1 && at < limit && bytes(at) == separator(0) && !bytes.startsWith(separator, at))
        at += 1
      else isPlain = false
    }
    at = math.min(at, limit)
    if (isQuoted && at > closed) {
      if (syntax.doubtsQuotes && swallowsFields(start, closed, at)) throw TextErrors.strayQuote(content.at(window.line))
      raw = true
    }
    if (isQuoted && !raw) add(start + 1, at - 1, raw) else add(start, at, raw)
    at
  }

  private def add(start: Int, end: Int, raw: Boolean): Unit = {
    if (size == starts.length) {
      starts = Arrays.copyOf(starts, math.min(2 * size, Content.MaxColumns))
      ends = Arrays.copyOf(ends, starts.length)
      isRaw = Arrays.copyOf(isRaw, starts.length)
      if (size == starts.length)
        throw TextErrors.tooManyColumns(
          content.at(window.line),
          Content.MaxColumns,
          "Check the options sep and lineterminator."
        )
    }
    starts(size) = start
    ends(size) = end
    isRaw(size) = raw
    size += 1
  }

  /** The record has been read as one field. */
  private def splitByPattern(): Unit = {
    val fields = pattern.split(text(0).trim, -1).map(_.getBytes(UTF_8))
    bytes = fields.flatten
    size = 0
    fields.foldLeft(0) { (start, field) => add(start, start + field.length, raw = false); start + field.length }
  }
}

private object CsvTokenizer {
  private final val NeedsMore = -1
  private final val MaxSignBytes = 4

  /** Stands for a sign that the syntax lacks, since valid UTF-8 never holds this byte. */
  private val NoByte: Byte = -1

  private def byteOf(sign: Option[Char]): Byte = sign.map(_.toByte).getOrElse(NoByte)

  private val Separator: Byte = 1
  private val LineEnd: Byte = 2
  private val Comment: Byte = 3
  private val Escape: Byte = 4
}
