package io.github.sparkhf.formats.json

import java.io.ByteArrayInputStream
import java.io.CharConversionException
import java.io.InputStream
import java.io.SequenceInputStream
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Enumeration

import scala.collection.mutable

import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.core.JsonProcessingException
import com.fasterxml.jackson.core.JsonToken._
import com.fasterxml.jackson.core.io.JsonEOFException
import com.fasterxml.jackson.core.json.JsonReadFeature
import org.apache.commons.io.IOUtils

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.parsing._

/**
 * Finds the rows of a JSON file: objects one after another, the items of one list, or what lies under `field`. After
 * `next`, the parser is on the first token of a row.
 */
private final class JsonRecords(content: Content, field: Option[String]) {
  private var rowEnd = Content.MaxRowBytes.toLong
  private var rowLine = 1
  private var isPending = true
  private var isDone = false

  private val file: JsonParser = Tokens.factory.createParser(new ArrayInput {
    override def read(target: Array[Byte], offset: Int, length: Int): Int = {
      if (content.count > rowEnd)
        throw TextErrors.rowTooLong(
          content.at(rowLine),
          Content.MaxRowBytes,
          "If one key of the file holds the rows, name it in the option field."
        )
      content.quota.awaitRoomFor(Content.MaxRowBytes - (rowEnd - content.count))
      content.read(target, offset, length)
    }
  })

  var parser: JsonParser = file

  /** Whether the rows are the items of a list. `datasets` is more lenient with those. */
  val isList: Boolean = explained {
    file.nextToken()
    val isOneDocument = field.nonEmpty && file.hasCurrentToken || file.hasToken(START_ARRAY)
    if (isOneDocument) {
      file.enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS.mappedFeature)
      field match {
        case Some(key) => enter(key)
        case None => file.nextToken()
      }
    }
    isOneDocument
  }

  /** Whether each row is the value of a single column, as in a list of strings. */
  val isBare: Boolean = isList && !parser.hasToken(START_OBJECT)

  /** The bytes before the first row. */
  val preamble: Long = content.count

  def next(): Boolean = !isDone && {
    rowEnd = content.count + Content.MaxRowBytes + JsonRecords.BufferBytes
    val token = if (isPending) parser.currentToken else parser.nextToken()
    isPending = false
    rowLine = file.currentTokenLocation.getLineNr
    isDone = token == null || token == END_ARRAY
    if (isDone && isList) finish()
    if (!isDone && !isBare && token != START_OBJECT)
      throw TextErrors.rowIsNoObject(place, parser.getText)
    !isDone
  }

  /** Whether the parser has left the line on which the row began. */
  def spansLines: Boolean = file.currentTokenLocation.getLineNr > rowLine

  /** How a message names the current token. */
  def place: String = {
    val at = file.currentTokenLocation
    content.at(at.getLineNr, at.getColumnNr)
  }

  def doesNotFit(problem: String): Nothing = throw TextErrors.doesNotFit(place, problem)

  /** Words Jackson's complaints, and says where. */
  def explained[A](parse: => A): A =
    try parse
    catch {
      case _: JsonEOFException => throw TextErrors.unclosedJson(content.at(rowLine))
      case _: CharConversionException => throw TextErrors.wrongEncoding(place, "Unicode")
      case failure: PastJsonLimit => throw TextErrors.jsonPastLimit(content.at(rowLine), failure.getOriginalMessage)
      case failure: JsonProcessingException =>
        val at = file.currentLocation
        val reason = failure.getOriginalMessage.replaceAll("(?s)\\s*\\((for|start marker) .*", "").take(200)
        val where = content.at(at.getLineNr, at.getColumnNr)
        if (reason.startsWith("Invalid UTF-8")) throw TextErrors.wrongEncoding(where, "UTF-8")
        throw TextErrors.invalidJson(where, reason, if (at.getLineNr > rowLine) Some(rowLine) else None)
    }

  private def enter(key: String): Unit = {
    val keys = mutable.ArrayBuffer.empty[String]
    if (file.hasToken(START_OBJECT))
      while (file.nextToken() == FIELD_NAME && file.currentName != key) {
        if (keys.size < Content.MaxColumns) keys += file.currentName.take(JsonRecords.KeyShown)
        file.nextToken()
        // What is passed over takes no memory, so it may be of any size.
        rowEnd = Long.MaxValue
        Tokens.skip(file)
        rowEnd = content.count + Content.MaxRowBytes
      }
    if (!file.hasToken(FIELD_NAME)) throw TextErrors.noSuchKey(place, key, keys)
    rowEnd = content.count + Content.MaxRowBytes
    file.nextToken() match {
      case START_ARRAY => if (file.nextToken() == START_ARRAY) readInstead(Reshaped.fromLists(file))
      case START_OBJECT => readInstead(Reshaped.fromColumns(file, name => throw TextErrors.keyHoldsNoRows(place, name)))
      case _ => throw TextErrors.keyHoldsNoRows(place, key)
    }
  }

  private def readInstead(rows: Iterator[String]): Unit = {
    val streams = new Enumeration[InputStream] {
      override def hasMoreElements: Boolean = rows.hasNext
      override def nextElement: InputStream = new ByteArrayInputStream((rows.next() + "\n").getBytes(UTF_8))
    }
    parser = Tokens.factory.createParser(new SequenceInputStream(streams))
    parser.nextToken()
  }

  private def finish(): Unit = {
    rowEnd = Long.MaxValue
    if (field.nonEmpty) while (file.nextToken() == FIELD_NAME) { file.nextToken(); Tokens.skip(file) }
    rowEnd = content.count + Content.MaxRowBytes
    if (file.nextToken() != null) throw TextErrors.jsonAfterList(place)
  }
}

private object JsonRecords {
  private val BufferBytes = 16 << 10
  private val KeyShown = 100

  def divide[A](head: Content, field: Option[String], read: Content => Iterator[A]): Option[SplitRule[A]] = {
    val start = new Array[Byte](256)
    val signs = start.take(IOUtils.read(head, start)).filterNot(byte => byte < 0 || byte.toChar.isWhitespace)
    // Zeros mean UTF-16, in which a letter can look like a line break.
    val holdsObjects = signs.headOption.contains('{'.toByte) && !signs.contains(0.toByte)
    if (holdsObjects && field.isEmpty) Some(SplitRule(JsonBoundary, 0L, read)) else None
  }
}
