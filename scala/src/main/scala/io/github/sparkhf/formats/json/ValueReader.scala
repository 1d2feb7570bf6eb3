package io.github.sparkhf.formats.json

import java.util.Arrays
import java.util.{HashMap => JavaMap}

import scala.collection.mutable
import scala.util.Try
import scala.util.control.NonFatal

import com.fasterxml.jackson.core.JsonParseException
import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.core.JsonParser.NumberType
import com.fasterxml.jackson.core.JsonToken._
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.TextCasts

/** Makes a Spark value of the JSON value that the parser is on, which is not `null`. */
private abstract class ValueReader {
  protected def readValue(parser: JsonParser): Any

  final def read(parser: JsonParser): Any = if (parser.hasToken(VALUE_NULL)) null else readValue(parser)
}

/**
 * Builds the readers for a schema.
 *
 * @param isLenient
 *   whether `NaN` is null and the last of two equal keys counts, as in `datasets` for the items of a list
 */
private final class ValueReaders(schema: TextSchema, isLenient: Boolean, fail: String => Nothing) {

  /** Of whole rows. The schema's other columns are passed over. */
  def rows(columns: StructType): ValueReader =
    new StructReader(columns, schema.fields.fieldNames.toSeq, column, identity)

  def column(field: StructField): ValueReader =
    reader(field.dataType, FeatureTypes.featureOf(field), field.name, field.name)

  private def reader(dataType: DataType, feature: Option[Feature], column: String, path: String): ValueReader = {
    val isDeclared = schema.declared(column)
    lazy val cast = TextCasts.to(dataType, feature, namesLabels = true)
    lazy val castNumber = TextCasts.to(dataType, feature, namesLabels = false)
    val isLabel = feature.exists(_.isInstanceOf[Feature.ClassLabel])

    def misfit(parser: JsonParser): Nothing = {
      val value =
        if (parser.hasToken(START_OBJECT)) "an object"
        else if (parser.hasToken(START_ARRAY)) "a list"
        else Tokens.text(parser)
      fail(schema.misfit(column, path, value, if (isLabel) "ClassLabel" else dataType.simpleString.take(100)))
    }

    /** For all that a reader does not expect. */
    def converted(parser: JsonParser): Any = if (Tokens.isNaN(parser)) null
    else {
      val (text, isString) = (parser.getText, parser.hasToken(VALUE_STRING))
      val isCode = isString && dataType.isInstanceOf[NumericType] && text.matches("0\\d+")
      val isOtherKind = parser.currentToken.isBoolean || !isString && !dataType.isInstanceOf[NumericType]
      if (parser.currentToken.isStructStart || !isDeclared && (isCode || isOtherKind)) misfit(parser)
      try if (isString) cast(text) else castNumber(text)
      catch { case NonFatal(_) => misfit(parser) }
    }

    def isLong(parser: JsonParser) = parser.hasToken(VALUE_NUMBER_INT) && parser.getNumberType != NumberType.BIG_INTEGER
    def isNumber(parser: JsonParser) = parser.currentToken.isNumeric && !(isLenient && Tokens.isNaN(parser))

    dataType match {
      case _: StringType if feature.exists(JsonDocuments.isJson) =>
        parser => {
          // A declared column may hold its documents as strings, as `datasets` stores them.
          val isStored = isDeclared && parser.hasToken(VALUE_STRING) && ValueReaders.isDocument(parser.getText)
          UTF8String.fromString(if (isStored) parser.getText else Tokens.text(parser))
        }
      case _: StringType =>
        parser =>
          if (parser.hasToken(VALUE_STRING)) UTF8String.fromString(parser.getText)
          else if (Tokens.isNaN(parser)) null
          else UTF8String.fromString(Tokens.text(parser))
      case LongType if !isLabel => parser => if (isLong(parser)) parser.getLongValue else converted(parser)
      case IntegerType =>
        parser => if (isLong(parser) && parser.getLongValue.isValidInt) parser.getIntValue else converted(parser)
      case DoubleType => parser => if (isNumber(parser)) parser.getDoubleValue else converted(parser)
      case FloatType => parser => if (isNumber(parser)) parser.getDoubleValue.toFloat else converted(parser)
      case BooleanType => parser => if (parser.currentToken.isBoolean) parser.getBooleanValue else converted(parser)
      case ArrayType(elementType, _) =>
        val element = reader(elementType, TextCasts.elementOf(feature), column, path)
        parser => if (parser.hasToken(START_ARRAY)) list(parser, element) else converted(parser)
      case struct: StructType =>
        def inner(field: StructField) =
          reader(field.dataType, FeatureTypes.featureOf(field), column, s"$path.${field.name}")
        val fields = new StructReader(struct, Nil, inner, name => s"$path.$name")
        parser => if (parser.hasToken(START_OBJECT)) fields.read(parser) else converted(parser)
      case MapType(keyType, valueType, _) =>
        val (key, value) = (TextCasts.to(keyType, None, namesLabels = true), reader(valueType, None, column, path))
        parser =>
          if (!parser.hasToken(START_OBJECT)) converted(parser)
          else {
            val entries = mutable.LinkedHashMap.empty[Any, Any]
            while (parser.nextToken() == FIELD_NAME) {
              val name = Try(key(parser.currentName)).getOrElse(misfit(parser))
              parser.nextToken()
              entries(name) = value.read(parser)
            }
            new ArrayBasedMapData(
              new GenericArrayData(entries.keys.toArray),
              new GenericArrayData(entries.values.toArray)
            )
          }
      case _ => converted(_)
    }
  }

  private def list(parser: JsonParser, element: ValueReader): GenericArrayData = {
    var items = new Array[AnyRef](8)
    var size = 0
    while (parser.nextToken() != END_ARRAY) {
      if (size == items.length) items = Arrays.copyOf(items, 2 * size)
      items(size) = element.read(parser).asInstanceOf[AnyRef]
      size += 1
    }
    new GenericArrayData(Arrays.copyOf(items, size).asInstanceOf[Array[Any]])
  }

  /** @param known the keys that are no surprise, though not in `struct` */
  private final class StructReader(
      struct: StructType,
      known: Seq[String],
      readerOf: StructField => ValueReader,
      pathOf: String => String
  ) extends ValueReader {
    private val readers = struct.fields.map(readerOf)
    private val slots = new JavaMap[String, Integer]
    for (name <- known) slots.put(name, -1)
    for ((name, index) <- struct.fieldNames.zipWithIndex) slots.put(name, index)

    override protected def readValue(parser: JsonParser): Any = {
      val values = new Array[Any](readers.length)
      var name = parser.nextFieldName()
      while (name != null) {
        val slot = slots.get(name)
        parser.nextToken()
        if (slot == null && !schema.dropsOthers && !parser.hasToken(VALUE_NULL))
          fail(schema.unknownColumn(pathOf(name)))
        if (slot == null || slot < 0) Tokens.skip(parser)
        else if (values(slot) == null || isLenient) values(slot) = readers(slot).read(parser)
        else throw new JsonParseException(parser, s"the key '${pathOf(name)}' occurs twice")
        name = parser.nextFieldName()
      }
      new GenericInternalRow(values)
    }
  }
}

private object ValueReaders {
  private def isDocument(text: String): Boolean =
    text.trim.headOption.exists("{[".contains(_)) && JsonDocuments.isValid(text)
}
