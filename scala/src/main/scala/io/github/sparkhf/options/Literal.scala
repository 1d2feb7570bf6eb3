package io.github.sparkhf.options

import java.math.BigInteger
import java.math.{BigDecimal => JavaBigDecimal}
import java.time.DateTimeException
import java.time.LocalDate
import java.time.LocalDateTime
import java.time.format.DateTimeFormatter
import java.util.Locale
import java.util.regex.Pattern

import scala.util.control.ControlThrowable

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.BooleanNode
import com.fasterxml.jackson.databind.node.DecimalNode
import com.fasterxml.jackson.databind.node.DoubleNode
import com.fasterxml.jackson.databind.node.NullNode
import com.fasterxml.jackson.databind.node.TextNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.errors.OptionErrors

/** Option values arrive as text: JSON, or what Python's `str` makes of a list, tuple or dict. */
object Literal {
  val MaxNesting = 100

  /**
   * The value, or `None` if the text is no literal. Tuples and sets become arrays, dates ISO text, and numbers keep
   * every digit.
   */
  def parse(text: String): Option[JsonNode] =
    try Some(new Parser(text).whole())
    catch { case _: NotALiteral | _: NumberFormatException | _: DateTimeException => None }

  private final class NotALiteral extends ControlThrowable

  private val Word = Pattern.compile("[A-Za-z_][\\w.]*")
  private val Number =
    Pattern.compile("[-+]?(?:\\d[\\d_]{0,400}(?:\\.\\d{0,400})?|\\.\\d{1,400})(?:[eE][-+]?\\d{1,3})?")
  private val Infinity = Pattern.compile("-(?:inf|Infinity)")
  private val Utc = Pattern.compile("tzinfo\\s*=\\s*(?:datetime\\.)?(?:timezone\\.utc|UTC)")
  private val Octal = Pattern.compile("[0-7]{1,3}")
  private val Escapes = "\\'\"/abfnrtv".zip("\\'\"/\u0007\b\f\n\r\t\u000b").toMap
  private val HexDigits = Map('x' -> 2, 'u' -> 4, 'U' -> 8)

  private final class Parser(text: String) {
    private var position = 0

    def whole(): JsonNode = {
      val first = value(0)
      val result = if (take(',')) Json.array(first +: until(End)(value(1))) else first
      if (peek() != End || position < text.length) reject()
      result
    }

    private def value(depth: Int): JsonNode = {
      if (depth > MaxNesting) throw OptionErrors.nestedTooDeep(MaxNesting)
      if (take('[')) Json.array(until(']')(value(depth + 1)))
      else if (take('(')) parenthesised(depth + 1)
      else if (take('{')) braced(depth + 1)
      else if (atQuote) new TextNode(string(raw = false))
      else if (token(Infinity).isDefined) new DoubleNode(Double.NegativeInfinity)
      else token(Number).map(number).orElse(token(Word).map(named(_, depth + 1))).getOrElse(reject())
    }

    private def parenthesised(depth: Int): JsonNode =
      if (take(')')) Json.array(Nil)
      else {
        val first = value(depth)
        if (take(')')) first
        else {
          expect(',')
          Json.array(first +: until(')')(value(depth)))
        }
      }

    private def braced(depth: Int): JsonNode = {
      val entries = until('}')(value(depth) -> (if (take(':')) Some(value(depth)) else None))
      if (entries.forall { case (key, item) => key.isValueNode && item.isDefined })
        Json.obj(entries.map { case (key, item) => key.asText -> item }: _*)
      else if (entries.forall(_._2.isEmpty)) Json.array(entries.map(_._1))
      else reject()
    }

    private def number(digits: String): JsonNode = {
      val plain = digits.replace("_", "")
      if (plain.exists(".eE".contains(_))) new DecimalNode(new JavaBigDecimal(plain))
      else if (plain.matches("[-+]?0+[1-9]\\d*")) reject()
      else Json.parse(new BigInteger(plain).toString)
    }

    private def named(word: String, depth: Int): JsonNode = word.toLowerCase(Locale.ROOT) match {
      case "true" => BooleanNode.TRUE
      case "false" => BooleanNode.FALSE
      case _ if word == "None" || word == "null" => NullNode.getInstance
      // Alone, these are words, as they are to Python.
      case "nan" if depth > 1 => new DoubleNode(Double.NaN)
      case "inf" | "infinity" if depth > 1 => new DoubleNode(Double.PositiveInfinity)
      case "r" | "u" if atQuote => new TextNode(string(raw = word.equalsIgnoreCase("r")))
      case _ =>
        expect('(')
        val arguments = until(')')(if (token(Utc).isDefined) None else Some(value(depth)))
        call(word.substring(word.lastIndexOf('.') + 1), arguments.flatten, inUtc = arguments.contains(None))
    }

    private def call(function: String, arguments: Vector[JsonNode], inUtc: Boolean): JsonNode = {
      def part(index: Int): Int = arguments.lift(index).fold(0)(node => if (node.isInt) node.intValue else reject())
      (function, arguments.size) match {
        case ("date", 3) => new TextNode(LocalDate.of(part(0), part(1), part(2)).toString)
        case ("datetime", count) if count <= 7 && part(6) < 1000000 =>
          val time = LocalDateTime.of(part(0), part(1), part(2), part(3), part(4), part(5), part(6) * 1000)
          new TextNode(time.format(DateTimeFormatter.ISO_LOCAL_DATE_TIME) + (if (inUtc) "Z" else ""))
        case ("Decimal", 1) if Number.matcher(arguments.head.asText).matches =>
          new DecimalNode(new JavaBigDecimal(arguments.head.asText))
        case ("set", 0) => Json.array(Nil)
        // NumPy's scalars, such as np.int64(3).
        case (_, 1) if function.matches("(u?int|float)\\d+|str_") => arguments.head
        case _ => reject()
      }
    }

    private def string(raw: Boolean): String = {
      val quote = next()
      val result = new java.lang.StringBuilder()
      var char = next()
      while (char != quote) {
        if (char != '\\') result.append(char)
        else if (raw) result.append(char).append(next())
        else result.append(escaped())
        char = next()
      }
      result.toString
    }

    private def escaped(): String = matched(Octal).map(Integer.parseInt(_, 8).toChar.toString).getOrElse {
      val char = next()
      HexDigits.get(char) match {
        case Some(count) =>
          val code = Integer.parseInt(Seq.fill(count)(next()).mkString, 16)
          if (Character.isValidCodePoint(code)) new String(Character.toChars(code)) else reject()
        case None => Escapes.get(char).fold("\\" + char)(_.toString)
      }
    }

    /** Comma-separated items up to the closing character; a last comma is allowed. */
    private def until[A](close: Char)(item: => A): Vector[A] = {
      val items = Vector.newBuilder[A]
      while (!take(close)) {
        items += item
        if (peek() != close) expect(',')
      }
      items.result()
    }

    private def peek(): Char = {
      while (position < text.length && text.charAt(position).isWhitespace) position += 1
      if (position < text.length) text.charAt(position) else End
    }

    private def next(): Char = {
      if (position >= text.length) reject()
      position += 1
      text.charAt(position - 1)
    }

    private def take(char: Char): Boolean = {
      val found = peek() == char
      if (found && char != End) position += 1
      found
    }

    private def expect(char: Char): Unit = if (!take(char)) reject()

    private def atQuote: Boolean = peek() == '"' || peek() == '\''

    private def token(pattern: Pattern): Option[String] = if (peek() == End) None else matched(pattern)

    private def matched(pattern: Pattern): Option[String] = {
      val matcher = pattern.matcher(text).region(position, text.length)
      if (!matcher.lookingAt()) None
      else {
        position = matcher.end
        Some(matcher.group)
      }
    }

    private def reject(): Nothing = throw new NotALiteral
  }

  private final val End = '\u0000'
}
