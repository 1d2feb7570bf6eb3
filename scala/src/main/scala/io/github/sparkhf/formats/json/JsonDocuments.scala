package io.github.sparkhf.formats.json

import scala.util.Try

import com.fasterxml.jackson.core.JsonParseException
import com.fasterxml.jackson.core.JsonParser

import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.types.Feature

/** JSON documents that are values within another format. */
object JsonDocuments {

  /**
   * As pyarrow types Python's objects: a struct has the keys of all, and dates stay strings.
   *
   * @param isPartial
   *   whether there are more documents, which may have a value where these have none
   */
  def featureOf(documents: Seq[Array[Byte]], isPartial: Boolean = false): Feature = {
    val shape = new JsonShape(depth = 1)
    for (document <- documents) whole(Tokens.factory.createParser(document))(shape.observe)
    shape.feature(JsonShape.Rules(unitesKeys = true, nanIsNull = false, isPartial, times = 0))
  }

  /**
   * Makes values for the column `name` of the schema.
   *
   * @param fail
   *   given what does not fit and the way out
   */
  def reader(schema: TextSchema, name: String, fail: String => Nothing): Array[Byte] => Any = {
    val reader = new ValueReaders(schema, isLenient = false, fail).column(schema.fields(name))
    document => whole(Tokens.factory.createParser(document))(reader.read)
  }

  def isJson(feature: Feature): Boolean = PartialFunction.cond(feature) { case Feature.Named("Json", _) => true }

  def isValid(text: String): Boolean = Try(whole(Tokens.factory.createParser(text))(Tokens.skip)).isSuccess

  /** Whether pyarrow parses the string as a time. */
  def isTime(text: String): Boolean = JsonShape.kindOfTime(text) == JsonShape.Time

  def parser(document: Array[Byte]): JsonParser = Tokens.factory.createParser(document)

  private def whole[A](parser: JsonParser)(read: JsonParser => A): A =
    try {
      if (parser.nextToken() == null) throw new JsonParseException(parser, "the JSON is empty")
      val result = read(parser)
      if (parser.nextToken() != null) throw new JsonParseException(parser, "more follows the JSON")
      result
    } finally parser.close()
}
