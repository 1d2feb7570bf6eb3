package io.github.sparkhf.formats.json

import java.util.Arrays
import java.util.{HashMap => JavaMap}

import scala.collection.mutable
import scala.util.Try
import scala.util.control.NonFatal

import com.fasterxml.jackson.core.JsonParseException
import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.core.JsonToken._
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Variants
import io.github.sparkhf.formats.parsing.SeenTypes._
import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.types.Casts
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Floats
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
  private val memory = new RowMemory

  /** Of whole rows. The schema's other columns are passed over. */
  def rows(columns: StructType): ValueReader =
    outermost(new StructReader(columns, schema.fields.fieldNames.toSeq, ofColumn, identity))

  def column(field: StructField): ValueReader = outermost(ofColumn(field))

  private def outermost(reader: ValueReader): ValueReader = parser => {
    memory.reset()
    reader.read(parser)
  }

  private def ofColumn(field: StructField): ValueReader =
    reader(field.dataType, FeatureTypes.featureOf(field), field.name, field.name)

  private def reader(dataType: DataType, feature: Option[Feature], column: String, path: String): ValueReader = {
    val isDeclared = schema.declared(column)
    lazy val cast = TextCasts.to(dataType, feature, namesLabels = true)
    lazy val castNumber = TextCasts.number(dataType, feature, namesLabels = false)
    val labels = feature.collect { case label: Feature.ClassLabel => label.names }.getOrElse(Nil)
    val isLabel = feature.exists(_.isInstanceOf[Feature.ClassLabel])

    def misfit(parser: JsonParser): Nothing = {
      val value =
        if (parser.hasToken(START_OBJECT)) "an object"
        else if (parser.hasToken(START_ARRAY)) "a list"
        else if (parser.getTextLength > MaxNumberLength) s"a text of ${parser.getTextLength} characters"
        else Tokens.text(parser)
      fail(schema.misfit(column, path, value, if (isLabel) "ClassLabel" else dataType.simpleString.take(100)))
    }

    /** The slow way, for a value that is not of the kind that the type expects. */
    def converted(parser: JsonParser): Any =
      if (Tokens.isNaN(parser)) null
      else if (parser.currentToken.isStructStart) misfit(parser)
      else if (dataType.isInstanceOf[NumericType] && parser.getTextLength > MaxNumberLength) misfit(parser)
      else if (!isDeclared && !ValueReaders.fitsInferred(parser, dataType, feature)) misfit(parser)
      else {
        val text = string(parser)
        // As a number, `true` is 1, unless a label has that name.
        def countsAsNumber = dataType.isInstanceOf[NumericType] && !labels.contains(text)
        try
          if (parser.currentToken.isNumeric) castNumber(text)
          else if (parser.currentToken.isBoolean && countsAsNumber) castNumber(if (parser.getBooleanValue) "1" else "0")
          else cast(text)
        catch { case NonFatal(_) => misfit(parser) }
      }

    def isDouble(parser: JsonParser): Boolean =
      if (parser.hasToken(VALUE_NUMBER_INT)) Tokens.isLong(parser) && (isDeclared || fitsDouble(parser.getLongValue))
      else parser.hasToken(VALUE_NUMBER_FLOAT) && !(isLenient && Tokens.isNaN(parser))

    /** A declared column may hold its documents as strings, as `datasets` stores them. */
    def document(parser: JsonParser): String =
      if (isDeclared && parser.hasToken(VALUE_STRING) && ValueReaders.isDocument(string(parser))) parser.getText
      else asText(parser)

    dataType match {
      case _: StringType if feature.exists(JsonDocuments.isJson) =>
        parser => UTF8String.fromString(document(parser))
      case _ if Variants.isVariant(dataType) =>
        parser => {
          val text = document(parser)
          try cast(text)
          catch { case NonFatal(_) => fail(schema.misfit(column, path, text, dataType.simpleString)) }
        }
      case _: StringType =>
        parser =>
          if (parser.hasToken(VALUE_STRING)) UTF8String.fromString(string(parser))
          else if (Tokens.isNaN(parser)) null
          else UTF8String.fromString(asText(parser))
      case LongType if !isLabel => parser => if (Tokens.isLong(parser)) parser.getLongValue else converted(parser)
      case IntegerType =>
        parser => if (Tokens.isLong(parser) && parser.getLongValue.isValidInt) parser.getIntValue else converted(parser)
      case DoubleType => parser => if (isDouble(parser)) parser.getDoubleValue else converted(parser)
      case FloatType =>
        parser =>
          if (isDouble(parser) && Floats.isInFloatRange(parser.getDoubleValue)) parser.getDoubleValue.toFloat
          else converted(parser)
      case BooleanType => parser => if (parser.currentToken.isBoolean) parser.getBooleanValue else converted(parser)
      case ArrayType(elementType, _) =>
        val element = reader(elementType, TextCasts.elementOf(feature), column, path)
        parser => if (parser.hasToken(START_ARRAY)) list(parser, element, bytesOf(elementType)) else converted(parser)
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
              memory.take(2L * RowMemory.ObjectBytes + bytesOf(valueType))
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

  private def string(parser: JsonParser): String = {
    memory.take(parser.getTextLength.toLong * RowMemory.CharBytes)
    parser.getText
  }

  private def asText(parser: JsonParser): String = {
    val text = Tokens.text(parser)
    memory.take(text.length.toLong * RowMemory.CharBytes)
    text
  }

  private def bytesOf(dataType: DataType): Long = dataType match {
    case BooleanType | NullType | IntegerType | LongType | FloatType | DoubleType => RowMemory.NumberBytes
    case _ => RowMemory.ObjectBytes
  }

  private def list(parser: JsonParser, element: ValueReader, elementBytes: Long): GenericArrayData = {
    var items = new Array[AnyRef](8)
    var size = 0
    while (parser.nextToken() != END_ARRAY) {
      memory.take(RowMemory.SlotBytes + elementBytes)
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
    private val bytes = readers.length.toLong * (RowMemory.SlotBytes + RowMemory.NumberBytes)
    private val slots = new JavaMap[String, Integer]
    for (name <- known) slots.put(name, -1)
    for ((name, index) <- struct.fieldNames.zipWithIndex) slots.put(name, index)

    override protected def readValue(parser: JsonParser): Any = {
      memory.take(bytes)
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

  /**
   * Whether the scalar would have left an inferred type as it is, had it been in the sample. A cast to a declared type
   * takes more, such as `"007"` for a number.
   */
  private def fitsInferred(parser: JsonParser, dataType: DataType, feature: Option[Feature]): Boolean = {
    val kind = parser.currentToken match {
      case VALUE_STRING => JsonShape.kindOfString(parser)
      case VALUE_NUMBER_INT => JsonShape.kindOfInteger(parser)
      case VALUE_NUMBER_FLOAT => if (parser.getDoubleValue.abs < 1e38) Fraction else Text
      case _ => Bool
    }
    dataType match {
      case DoubleType => only(kind, (Numbers | JsonShape.Digits) & ~BeyondDouble)
      // The cast refuses a fraction or too many digits.
      case _: NumericType => only(kind, Numbers | JsonShape.Digits)
      case _ if Casts.isTimestamp(dataType) =>
        kind == JsonShape.Time || kind == JsonShape.FineTime && !feature.contains(Feature.Value("timestamp[s]"))
      case _ => false
    }
  }

  private def isDocument(text: String): Boolean =
    text.trim.headOption.exists("{[".contains(_)) && JsonDocuments.isValid(text)
}
