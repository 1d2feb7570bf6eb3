package io.github.sparkhf.formats.parsing

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.TextErrors

/** Cuts text into lines, which end with LF, CRLF or CR. */
private[formats] final class Lines(content: Content) {
  private val window = new ByteWindow(content)
  private var start = 0
  private var end = 0
  private var emptyLines = 0

  /** The number of the current line. */
  def number: Long = window.line - 1

  /** Whether the current line has an ending, as all but the last have. */
  def isEnded: Boolean = end < window.limit

  def isEmpty: Boolean = start == end

  def next(): Boolean = {
    def findEnd() = window.find(window.position, '\n', '\r', '\r')
    end = findEnd()
    // The byte after a CR has to be in view too.
    while (end >= window.limit - 1 && !window.isAtEnd) { window.refill(); end = findEnd() }
    start = window.position
    start < window.limit && {
      val isPair = end + 1 < window.limit && window.bytes(end) == '\r' && window.bytes(end + 1) == '\n'
      window.position = math.min(end + (if (isPair) 2 else 1), window.limit)
      window.line += 1
      emptyLines = if (isBlank) emptyLines + 1 else 0
      if (emptyLines > Content.MaxEmptyLines)
        throw TextErrors.tooManyEmptyLines(content.at(number), Content.MaxEmptyLines)
      true
    }
  }

  private def isBlank: Boolean = {
    var at = start
    while (at < end && (window.bytes(at) == ' ' || window.bytes(at) == '\t')) at += 1
    at == end
  }

  /** Valid until the next line. Any ending is given as LF. */
  def text(withEnding: Boolean): UTF8String = {
    val keeps = withEnding && isEnded
    if (keeps) window.bytes(end) = '\n'
    UTF8String.fromBytes(window.bytes, start, end - start + (if (keeps) 1 else 0))
  }
}
