package io.github.sparkhf.dataset

import io.github.sparkhf.errors.DatasetErrors

/**
 * A path pattern as `datasets` reads it: `*`, `?`, `[a-c]` and `[!a]` stay within a segment, `**` is any number of
 * segments, and all else is literal. Matching takes at most the product of the two lengths.
 */
final case class Glob(pattern: String) {
  import Glob._

  private val texts = pattern.split("/", -1)
  private val segments: Array[Array[Token]] = texts.map(tokens)
  private val literals: Array[Option[String]] = segments.map(literalText)

  if (texts.exists(text => text != "**" && text.contains("**")))
    throw DatasetErrors.misplacedDoubleStar(pattern)

  /** Text that every match holds, which rules most paths out at once. */
  private val required: String = segments.flatMap(literalRuns).foldLeft("")((a, b) => if (b.length > a.length) b else a)

  /** The one path this matches, if it has no wildcard. */
  val literal: Option[String] = if (literals.forall(_.isDefined)) Some(literals.flatten.mkString("/")) else None

  /** The deepest folder that holds every match; `""` is the root. */
  val folder: String = literals.init.takeWhile(_.isDefined).flatten.mkString("/")

  def matches(path: String): Boolean = path.contains(required) && matchesParts(path.split("/", -1))

  /** Whether it matches and the file is not one that `datasets` skips: a card, or something hidden. */
  def selects(path: String): Boolean = path.contains(required) && {
    val parts = path.split("/", -1)
    matchesParts(parts) && (!NeverData(parts.last) || parts.last == texts.last) &&
    hiddenCount(parts) == hiddenCount(texts) && specialCount(parts) == specialCount(texts)
  }

  private def matchesParts(parts: Array[String]): Boolean = {
    // A last `**` needs something to match: `a/**` is what lies in `a`, not `a` itself.
    val count = if (texts.last == "**") parts.length - 1 else parts.length
    wildcardMatch(segments.length, count, texts(_) == "**", (s, p) => matchesSegment(segments(s), parts(p)))
  }
}

object Glob {
  private val NeverData =
    Set("README.md", "config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "dummy_data.zip")

  /** The pattern that matches just this text. */
  def escape(text: String): String = text.replaceAll("[*?\\[]", "[$0]")

  /** Python's order of strings. Java's differs above U+FFFF. */
  val codePointOrder: Ordering[String] = new Ordering[String] {
    private def rank(char: Char): Int = if (Character.isSurrogate(char)) char + 0x10000 else char.toInt

    def compare(a: String, b: String): Int = {
      val shared = math.min(a.length, b.length)
      var index = 0
      while (index < shared && a.charAt(index) == b.charAt(index)) index += 1
      if (index == shared) a.length - b.length else rank(a.charAt(index)) - rank(b.charAt(index))
    }
  }

  private sealed trait Token
  private case object Star extends Token
  private final case class OneOf(ranges: List[(Int, Int)], negated: Boolean = false) extends Token {
    def accepts(code: Int): Boolean = ranges.exists(range => range._1 <= code && code <= range._2) != negated

    def only: Option[Int] = ranges match {
      case List((low, high)) if low == high && !negated => Some(low)
      case _ => None
    }
  }

  private def tokens(segment: String): Array[Token] = {
    val codes = segment.codePoints.toArray
    val lastClose = codes.lastIndexOf(']'.toInt)
    val result = Array.newBuilder[Token]
    var index = 0
    while (index < codes.length) {
      val code = codes(index)
      val negated = codes.lift(index + 1).contains('!'.toInt)
      val first = index + (if (negated) 2 else 1)
      if (code == '[' && first < lastClose) {
        index = codes.indexOf(']'.toInt, first + 1)
        result += OneOf(ranges(codes.slice(first, index).toList, Nil), negated)
      } else if (code == '*') result += Star
      else if (code == '?') result += OneOf(Nil, negated = true)
      else result += OneOf(List(code -> code))
      index += 1
    }
    result.result()
  }

  @scala.annotation.tailrec
  private def ranges(codes: List[Int], found: List[(Int, Int)]): List[(Int, Int)] = codes match {
    case low :: dash :: high :: rest if dash == '-' => ranges(rest, (low, high) :: found)
    case single :: rest => ranges(rest, (single, single) :: found)
    case Nil => found
  }

  private def literalChars(segment: Array[Token]): Array[Option[String]] = segment.map {
    case set: OneOf => set.only.map(code => new String(Character.toChars(code)))
    case Star => None
  }

  private def literalText(segment: Array[Token]): Option[String] = {
    val chars = literalChars(segment)
    if (chars.forall(_.isDefined)) Some(chars.flatten.mkString) else None
  }

  private def literalRuns(segment: Array[Token]): Array[String] =
    literalChars(segment).map(_.getOrElse("/")).mkString.split("/")

  private def matchesSegment(segment: Array[Token], name: String): Boolean = {
    val codes = new Array[Int](name.codePointCount(0, name.length))
    var offset = 0
    for (index <- codes.indices) {
      codes(index) = name.codePointAt(offset)
      offset += Character.charCount(codes(index))
    }
    def accepts(token: Int, index: Int): Boolean = segment(token) match {
      case set: OneOf => set.accepts(codes(index))
      case Star => false
    }
    wildcardMatch(segment.length, codes.length, segment(_) eq Star, accepts)
  }

  /** Only the latest star is ever retried, which is enough and keeps the time bounded. */
  private def wildcardMatch(
      tokens: Int,
      items: Int,
      isStar: Int => Boolean,
      accepts: (Int, Int) => Boolean
  ): Boolean = {
    var token, item, retryItem = 0
    var retryToken = -1
    var failed = false
    while (item < items && !failed)
      if (token < tokens && isStar(token)) {
        token += 1
        retryToken = token
        retryItem = item
      } else if (token < tokens && accepts(token, item)) {
        token += 1
        item += 1
      } else if (retryToken >= 0) {
        retryItem += 1
        token = retryToken
        item = retryItem
      } else failed = true
    !failed && (token until tokens).forall(isStar)
  }

  private def hiddenCount(parts: Array[String]): Int =
    parts.count(part => part.startsWith(".") && part.exists(_ != '.'))

  private def specialCount(parts: Array[String]): Int = parts.init.count(_.startsWith("__"))
}
