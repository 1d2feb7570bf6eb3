package io.github.sparkhf.formats.text

import java.io.ByteArrayOutputStream

import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.StringType
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.parsing.Boundary
import io.github.sparkhf.formats.parsing.Content
import io.github.sparkhf.formats.parsing.Encoding
import io.github.sparkhf.formats.parsing.Lines
import io.github.sparkhf.formats.parsing.RowIterator
import io.github.sparkhf.formats.parsing.SplitRule
import io.github.sparkhf.formats.parsing.TextFiles
import io.github.sparkhf.formats.parsing.TextParser
import io.github.sparkhf.formats.parsing.TextReader
import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.TextCasts

/** A row for each line, paragraph or file. */
object TextFormat extends Format {
  override val options: Seq[String] =
    Seq("sample_by", "keep_linebreaks", "chunksize", StoredSchemas.MergeOption) ++ Encoding.Names

  override def open(context: FormatContext): FormatReader = {
    val unit = context.options.oneOf("sample_by", Seq("line", "paragraph", "document")).getOrElse("line")
    reader(context, "text", unit, context.options.flag("keep_linebreaks").contains(true))
  }

  private[text] def reader(context: FormatContext, name: String, unit: String, keepsBreaks: Boolean): FormatReader = {
    val schema = TextSchema(context)(context.features.getOrElse(Features(Seq(name -> Feature.Value("string")))))
    if (schema.fields.size > 1) throw TextErrors.notOneColumn(name, schema.fields.fieldNames.toSeq)
    new TextReader(TextFiles(context, name), schema.fields, new TextRows(schema, _, unit, keepsBreaks))
  }
}

/** A row for each file, as text. */
object XmlFormat extends Format {
  override val options: Seq[String] = StoredSchemas.MergeOption +: Encoding.Names

  override def open(context: FormatContext): FormatReader = TextFormat.reader(context, "xml", "document", false)
}

private final class TextRows(schema: TextSchema, columns: StructType, unit: String, keepsBreaks: Boolean)
    extends TextParser[InternalRow] {

  override def divide(head: Content): Option[SplitRule[InternalRow]] =
    Map("line" -> Boundary.Line, "paragraph" -> Boundary.EmptyLine).get(unit).map(SplitRule(_, 0L, read))

  override def read(content: Content): Iterator[InternalRow] = {
    val lines = new Lines(content)
    val texts =
      if (unit == "line") () => if (lines.next()) lines.text(keepsBreaks) else null else passages(content, lines)
    val row = new GenericInternalRow(columns.size)
    val field = schema.fields.head
    val cast = TextCasts.to(field.dataType, FeatureTypes.featureOf(field), namesLabels = true)
    val isString = field.dataType == StringType
    val isWanted = columns.nonEmpty

    def value(text: UTF8String): Any =
      try cast(text.toString)
      catch {
        case NonFatal(_) =>
          throw TextErrors.doesNotFit(
            content.at(lines.number),
            schema.misfit(field.name, field.name, s"'$text'", field.dataType.simpleString)
          )
      }

    new RowIterator(() => {
      val text = texts()
      if (text != null && isWanted) row.update(0, if (isString) text else value(text))
      if (text == null) null else row
    })
  }

  /** The whole text, or what lies between pairs of line breaks, with nothing trimmed and empty pieces left out. */
  private def passages(content: Content, lines: Lines): () => UTF8String = {
    val passage = new ByteArrayOutputStream
    val isDocument = unit == "document"
    var isFirst = true
    () => {
      var isCut = false
      passage.reset()
      while (!isCut && lines.next()) {
        if (!isDocument && lines.isEmpty && passage.size > 0) {
          isCut = passage.size > 1
          if (!isCut) passage.reset()
        } else {
          val line = lines.text(withEnding = true)
          if (passage.size + line.numBytes > Content.MaxRowBytes)
            throw TextErrors.rowTooLong(
              content.at(lines.number),
              Content.MaxRowBytes,
              "Read it as text with the option sample_by=line."
            )
          line.writeTo(passage)
        }
      }
      val exists = passage.size > 0 || isDocument && isFirst
      isFirst = false
      if (exists) UTF8String.fromBytes(passage.toByteArray, 0, passage.size - (if (isCut) 1 else 0)) else null
    }
  }
}
