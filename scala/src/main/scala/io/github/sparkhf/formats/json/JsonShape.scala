package io.github.sparkhf.formats.json

import java.util.{LinkedHashMap => JavaLinkedMap}

import scala.util.Try

import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.core.JsonToken._

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Times
import io.github.sparkhf.formats.parsing.Content
import io.github.sparkhf.formats.parsing.SeenTypes
import io.github.sparkhf.formats.parsing.SeenTypes._
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.Features

/** What has been seen at one position of JSON documents, and the feature that `datasets` would give it. */
private final class JsonShape(depth: Int) extends Serializable {
  import JsonShape._

  private var kinds = 0

  /** The kinds in later samples, which widen the type only if they do not fit it. */
  private var later = 0

  /** Whether the objects differ in their keys, or have none. */
  private var isRagged = false
  private val fields = new JavaLinkedMap[String, JsonShape]
  private var element: JsonShape = _

  /** The fields below this position, at every depth. */
  private var size = 0

  /** For the rows themselves: whether their columns once had too many fields between them. */
  private var isCrowded = false

  def width: Int = fields.size

  def observe(parser: JsonParser): Unit = parser.currentToken match {
    case VALUE_NULL => ()
    case VALUE_STRING => if ((kinds & Text) == 0) kinds |= kindOfString(parser)
    case VALUE_TRUE | VALUE_FALSE => kinds |= Bool
    case VALUE_NUMBER_INT => kinds |= kindOfInteger(parser)
    case VALUE_NUMBER_FLOAT =>
      if ((kinds & Fraction) == 0) kinds |= kindOfFloat(parser.getDoubleValue)
    case _ if depth > MaxDepth || isShapeless =>
      kinds |= Shapeless
      Tokens.skip(parser)
    case START_ARRAY =>
      kinds |= AList
      if (element == null) element = new JsonShape(depth + 1)
      size -= element.size
      while (parser.nextToken() != END_ARRAY) element.observe(parser)
      size += element.size
    case _ => observeObject(parser)
  }

  /** The parser is on the field's value. */
  def observeField(name: String, parser: JsonParser): Unit = {
    val shape = child(name)
    val before = shape.size
    shape.observe(parser)
    if (shape.size != before) grew(shape, before)
  }

  private def isShapeless: Boolean = (kinds & Shapeless) != 0

  private def child(name: String): JsonShape = {
    var shape = fields.get(name)
    if (shape == null) {
      if (name.length > Content.MaxNameLength)
        throw new PastJsonLimit(s"a key is longer than the limit of ${Content.MaxNameLength} characters")
      shape = new JsonShape(depth + 1)
      fields.put(name, shape)
      size += 1
    }
    shape
  }

  private def observeObject(parser: JsonParser): Unit = {
    val known = width
    var keys = 0
    while (parser.nextToken() == FIELD_NAME) {
      val name = parser.currentName
      parser.nextToken()
      if (isShapeless) Tokens.skip(parser) else observeField(name, parser)
      if (size > MaxFields) giveUp()
      keys += 1
    }
    isRagged ||= keys == 0 || (kinds & AnObject) != 0 && (keys != known || width != known)
    kinds |= AnObject
    giveUpOnMaps()
  }

  /** Once the columns have too many fields between them, each that has more than its share stays JSON text. */
  private def grew(field: JsonShape, before: Int): Unit = {
    size += field.size - before
    def limit(column: JsonShape): Unit = if (column.size > MaxFields / width) {
      size -= column.size
      column.giveUp()
    }
    if (depth == 0 && size - width > MaxFields) {
      isCrowded = true
      fields.values.forEach(limit(_))
    } else if (isCrowded) limit(field)
  }

  /** Objects keyed by data, such as ids, would grow without end. */
  private def giveUpOnMaps(): Unit = if (depth > 0 && (size > MaxFields || isRagged && width > MaxRaggedKeys)) giveUp()

  private def giveUp(): Unit = {
    kinds |= Shapeless
    fields.clear()
    element = null
    size = 0
  }

  def absorb(other: JsonShape): JsonShape = {
    val known = width
    if (kinds == 0) kinds = other.kinds else later |= other.kinds
    later |= other.later
    other.fields.forEach { (name, shape) =>
      val own = child(name)
      val before = own.size
      grew(own.absorb(shape), before)
    }
    if (width > known || known == 0) isRagged ||= other.isRagged
    if (other.element != null) {
      if (element == null) element = new JsonShape(depth + 1)
      size -= element.size
      size += element.absorb(other.element).size
    }
    giveUpOnMaps()
    this
  }

  /** The declared fields, then those that only the files have. */
  def fieldsBeyond(declared: Seq[(String, Feature)], rules: String => Rules): Seq[(String, Feature)] = {
    val names = declared.map(_._1).toSet
    val kept = declared.map { case (name, own) =>
      name -> (if (fields.containsKey(name)) fields.get(name).complete(own, rules(name)) else own)
    }
    val undeclared = Collections.fromJava(fields.keySet).filterNot(names)
    kept ++ undeclared.map(name => name -> fields.get(name).feature(rules(name)))
  }

  private def complete(declared: Feature, rules: Rules): Feature = declared match {
    case _ if declared == Value("null") => feature(rules.copy(isPartial = false))
    case Features(own) => Features(fieldsBeyond(own, _ => rules))
    case list: ListOf if element != null => list.copy(element = element.complete(list.element, rules))
    case _ => declared
  }

  def feature(rules: Rules): Feature = {
    val all = (kinds | later) & ~NaN
    val nan = if (rules.nanIsNull || ((kinds | later) & NaN) == 0) 0 else Fraction
    val first = if ((kinds & ~NaN) == 0) all else kinds & ~NaN
    def inner = if (rules.areTimesTopLevel) rules.copy(times = 0) else rules
    if (all == 0 && nan == 0) Value(if (rules.isPartial) "string" else "null")
    else if (all == AnObject) {
      if (width == 0 || isRagged && !rules.unitesKeys) JsonText else Features(fieldsBeyond(Nil, _ => inner))
    } else if (all == AList) ListOf(element.feature(inner))
    else if (only(first, Numbers) && only(all, Numbers | Digits))
      SeenTypes.number(first | nan, later).getOrElse(JsonText)
    else if (all == Bool) Value("bool")
    else if (only(all, rules.times)) Value(if (all == Time) "timestamp[s]" else "timestamp[us]")
    else if (only(first & ~BeyondDouble, Text | Digits | Time | FineTime)) Value("string")
    else JsonText
  }
}

private object JsonShape {
  private val JsonText: Feature = Named("Json")

  /** A date, or a time in whole seconds. */
  final val Time = FirstOwn
  final val FineTime = FirstOwn << 1

  /** An integer in quotes. */
  final val Digits = FirstOwn << 2
  private final val NaN = FirstOwn << 3
  private final val AList = FirstOwn << 4
  private final val AnObject = FirstOwn << 5

  /** Too deep or too wide for a Spark type. */
  private final val Shapeless = FirstOwn << 6

  private val MaxDepth = 64
  private val MaxRaggedKeys = 1000
  private val MaxFields = 20000

  /** Longer text is neither an integer nor a time. */
  private val MaxTimeLength = 40
  private val DigitsPattern = """0|-?[1-9]\d{0,17}""".r.pattern
  private val TimePattern =
    """\d{4}-\d\d-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d{1,6}0*)?)?)?(Z|[+-]\d\d(:?\d\d)?)?)?""".r.pattern

  /**
   * @param unitesKeys
   *   whether objects that differ in their keys are a struct of all keys
   * @param isPartial
   *   whether rows outside the sample may have a value where it has none. Text takes any value
   * @param times
   *   the kinds of string that make a timestamp
   * @param areTimesTopLevel
   *   whether that holds only outside lists and objects
   */
  final case class Rules(
      unitesKeys: Boolean,
      nanIsNull: Boolean,
      isPartial: Boolean,
      times: Int = Time,
      areTimesTopLevel: Boolean = false
  )

  def kindOfString(parser: JsonParser): Int =
    if (parser.getTextLength > MaxTimeLength) Text
    else {
      val text = parser.getText
      if (DigitsPattern.matcher(text).matches) { if (fitsDouble(text.toLong)) Digits else Digits | BeyondDouble }
      else kindOfTime(text)
    }

  def kindOfTime(text: String): Int =
    if (!TimePattern.matcher(text).matches || Try(Times.parseMicros(text)).isFailure) Text
    else if (text.contains(".")) FineTime
    else Time

  private def kindOfFloat(number: Double): Int =
    if (number.isNaN) NaN
    else if (number == number.toLong && number.abs < 1e18) WholeFraction
    else Fraction

  def kindOfInteger(parser: JsonParser): Int =
    if (Tokens.isLong(parser)) { if (fitsDouble(parser.getLongValue)) Whole else Whole | BeyondDouble }
    else {
      val text = parser.getText
      val kind = SeenTypes.ofDigits(text.stripPrefix("-").length).getOrElse(Fraction)
      if (fitsDouble(text)) kind else kind | BeyondDouble
    }
}
