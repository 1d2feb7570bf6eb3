package io.github.sparkhf.write.jsonl

import com.fasterxml.jackson.core.JsonGenerator
import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.core.JsonToken._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.JsonLinesErrors
import io.github.sparkhf.formats.json.JsonDocuments
import io.github.sparkhf.types.Misfit

/**
 * Puts the valid JSON text of a `Json` value into a line, without the white space between its tokens and with its
 * numbers as they are spelt. Refuses what `datasets` would fail on, or take for another value.
 */
private final class DocumentCopier(json: JsonGenerator, path: String) {
  import DocumentCopier._

  def copy(document: UTF8String): Unit = {
    val parser = JsonDocuments.parser(document.getBytes)
    try {
      parser.nextToken()
      checkWhole(parser)
      var depth = copyToken(parser)
      while (depth > 0) {
        parser.nextToken()
        depth += copyToken(parser)
        if (depth > MaxNesting) refuse(s"a Json value is nested more than $MaxNesting levels deep")
      }
    } finally parser.close()
  }

  private def checkWhole(parser: JsonParser): Unit =
    if (parser.hasToken(VALUE_NULL)) refuse("the Json value null would be read as a missing value")
    else if (parser.hasToken(VALUE_STRING) && readsAsJson(parser.getText))
      refuse(s"the Json string ${Misfit.quoted(parser.getText)} would be read as the JSON that it spells")

  /** Gives the change in depth. */
  private def copyToken(parser: JsonParser): Int = {
    val token = parser.currentToken
    if (token.isNumeric) json.writeNumber(checkedNumber(parser.getText))
    else {
      if (token == VALUE_STRING || token == FIELD_NAME) checkText(parser.getText)
      json.copyCurrentEvent(parser)
    }
    if (token.isStructStart) 1 else if (token.isStructEnd) -1 else 0
  }

  private def checkedNumber(number: String): String = {
    if (!number.last.isDigit) refuse(s"JSON has no $number")
    val hasExponent = number.exists(_.isLetter)
    if (!fitsIn64Bits(number) || hasExponent && number.toDouble.isInfinite)
      refuse(s"the number ${Misfit.quoted(number)} in a Json value is too large for `datasets`")
    number
  }

  private def checkText(text: String): Unit =
    if (text.codePoints.anyMatch(Character.getType(_) == Character.SURROGATE))
      refuse("a Json value has half of a surrogate pair")

  private def refuse(reason: String): Nothing = throw JsonLinesErrors.unsupportedValue(path, reason)
}

private object DocumentCopier {

  /** Readers stop at about 1,000 levels, among which are those of the row. */
  private val MaxNesting = 800

  /** The parser of `datasets` also takes numbers such as `007`, `1.` and `-`, and a comma before a closing bracket. */
  private val LooseNumber = """\s*+(-\d*+|\d++)(\.\d*+)?([eE][+-]?\d*+)?\s*+""".r.pattern
  private val LastComma = """,\s*+(?=[\]}])""".r

  /** The parser of `datasets` holds the digits before the point in a signed or an unsigned integer. */
  private def fitsIn64Bits(number: String): Boolean = {
    val whole = number.takeWhile(char => char == '-' || char.isDigit)
    if (whole.length <= 18) true
    else if (whole.length > 20) false
    else if (whole.startsWith("-")) BigInt(whole).isValidLong
    else BigInt(whole).bitLength <= 64
  }

  private def readsAsJson(text: String): Boolean =
    LooseNumber.matcher(text).matches ||
      text.trim.headOption.exists("{[\"tfnNI-".contains(_)) && JsonDocuments.isValid(LastComma.replaceAllIn(text, ""))
}
