package io.github.sparkhf.formats.json

import java.io.StringWriter

import com.fasterxml.jackson.core.JsonFactory
import com.fasterxml.jackson.core.JsonFactoryBuilder
import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.core.JsonToken
import com.fasterxml.jackson.core.json.JsonReadFeature

import io.github.sparkhf.compat.JacksonLimits

/** What every walk over Jackson's tokens needs. Each starts on a value's first token and ends on its last. */
private object Tokens {
  private val MaxNesting = 1000
  private val MaxLongLength = Long.MinValue.toString.length

  val factory: JsonFactory = {
    val plain = new JsonFactoryBuilder()
      .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
      .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
      .build()
    JsonParser.Feature.values.find(_.name == "USE_FAST_DOUBLE_PARSER").foreach(plain.enable)
    JacksonLimits.lift(plain)
  }

  /** Strings that are passed over are never decoded. */
  def skip(parser: JsonParser): Unit = {
    var depth = descend(parser, 0)
    while (depth > 0) { parser.nextToken(); depth = descend(parser, depth) }
  }

  /** The value as compact JSON, with its numbers as they were written. */
  def text(parser: JsonParser): String =
    if (parser.currentToken.isStructStart || parser.hasToken(JsonToken.VALUE_STRING)) copied(parser) else parser.getText

  private def copied(parser: JsonParser): String = {
    val out = new StringWriter
    val generator = factory.createGenerator(out)
    var depth = 0
    var isDone = false
    while (!isDone) {
      depth = descend(parser, depth)
      RowMemory.check((out.getBuffer.length.toLong + parser.getTextLength) * RowMemory.CharBytes)
      if (parser.currentToken.isNumeric) generator.writeNumber(parser.getText) else generator.copyCurrentEvent(parser)
      isDone = depth == 0 || parser.nextToken() == null
    }
    generator.close()
    out.toString
  }

  /** Tests the length first, since Jackson takes minutes to parse millions of digits. */
  def isLong(parser: JsonParser): Boolean =
    parser.hasToken(JsonToken.VALUE_NUMBER_INT) && parser.getTextLength <= MaxLongLength &&
      parser.getNumberType != JsonParser.NumberType.BIG_INTEGER

  /** Python writes a missing value of any type this way. */
  def isNaN(parser: JsonParser): Boolean =
    parser.currentToken == JsonToken.VALUE_NUMBER_FLOAT && parser.isNaN && parser.getDoubleValue.isNaN

  private def descend(parser: JsonParser, depth: Int): Int = {
    val token = parser.currentToken
    if (depth == MaxNesting && token.isStructStart)
      throw new PastJsonLimit(s"the JSON is nested deeper than the limit of $MaxNesting levels")
    if (token.isStructStart) depth + 1 else if (token.isStructEnd) depth - 1 else depth
  }
}
