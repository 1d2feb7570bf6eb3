package io.github.sparkhf.formats.csv

import io.github.sparkhf.formats.parsing.Boundary

/**
 * Finds a line break outside quotes. It follows every state that the tokenizer could be in, and the first quoted field
 * of any usual kind rules out all but one.
 *
 * @param quietBytes
 *   so long a stretch without a quote is taken to be outside quotes. If it is not, the part before ends within a quoted
 *   field and fails, so no row is misread
 */
private final class CsvBoundary(separator: Char, quote: Char, quietBytes: Option[Int]) extends Boundary {
  import CsvBoundary._

  override def initial: Int = Start | Plain | Quoted | Closing

  private val enough = quietBytes.getOrElse(Int.MaxValue)
  private val pace = if (quietBytes.isEmpty) 0 else 1

  /** The low bits are the possible states; the rest count the bytes since a quote. */
  override def step(state: Int, byte: Byte): Int = {
    def when(states: Int, result: Int) = if ((state & states) != 0) result else 0
    if (byte == quote) when(Start | Closing, Quoted) | when(Plain, Plain) | when(Quoted, Closing)
    else {
      val endsField = byte == separator || byte == '\n' || byte == '\r'
      val outside = when(Start | Plain | Closing, if (endsField) Start else Plain)
      val quiet = math.min((state >> StateBits) + pace, enough)
      val inside = if (quiet == enough && outside != 0) 0 else state & Quoted
      if (byte == '\n' && inside == 0) Boundary.Found else quiet << StateBits | inside | outside
    }
  }
}

private object CsvBoundary {
  private final val Start = 1
  private final val Plain = 2
  private final val Quoted = 4
  private final val Closing = 8
  private final val StateBits = 4

  /** Nothing for a syntax that cannot be followed from the middle. */
  def of(syntax: CsvSyntax, quietBytes: Option[Int]): Option[Boundary] =
    if (syntax.escape.nonEmpty || syntax.lineEnd.nonEmpty) None
    else if (syntax.quote.isEmpty || syntax.isPattern) Some(Boundary.Line)
    else if (syntax.comment.nonEmpty || syntax.skipsSpaces || !syntax.doublesQuotes) None
    else if (syntax.splitsAtBlanks || syntax.separator.head >= 128) None
    else syntax.quote.map(new CsvBoundary(syntax.separator.head, _, quietBytes))
}
