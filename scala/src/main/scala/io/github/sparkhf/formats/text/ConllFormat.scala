package io.github.sparkhf.formats.text

import java.util.regex.Pattern

import scala.collection.mutable.ArrayBuffer
import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types.ArrayType
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Json.NodeOps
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

/** A token and its tags on each line, and a row for each sentence. */
object ConllFormat extends Format {
  override val options: Seq[String] =
    Seq("column_names", "delimiter", "comment_prefix", "skip_docstart", StoredSchemas.MergeOption) ++ Encoding.Names

  override def open(context: FormatContext): FormatReader = {
    val options = context.options
    def text(name: String) = options.text(name).filter(value => value.nonEmpty && value != "None")
    val listed = options.value("column_names").map { names =>
      if (names.isArray) names.items.map(_.asText) else names.asText.split(',').toVector.map(_.trim)
    }
    val schema = TextSchema(context)(context.features.getOrElse {
      Features(listed.getOrElse(Seq("tokens")).map(_ -> Feature.ListOf(Feature.Value("string"))))
    })
    val names = listed.getOrElse(schema.fields.fieldNames.toVector)
    for (field <- schema.fields if !field.dataType.isInstanceOf[ArrayType] || names.count(_ == field.name) != 1)
      throw TextErrors.badConllColumn(field.name)
    val documentStart = if (options.flag("skip_docstart").contains(false)) Nil else List("-DOCSTART-")
    val skipped = text("comment_prefix").toList ++ documentStart
    val delimiter = text("delimiter").map(_.replace("\\t", "\t"))
    new TextReader(
      TextFiles(context, "conll"),
      schema.fields,
      new Sentences(schema, _, names, delimiter, skipped)
    )
  }
}

/** @param skipped how the lines begin that are left out */
private final class Sentences(
    schema: TextSchema,
    columns: StructType,
    names: Seq[String],
    delimiter: Option[String],
    skipped: List[String]
) extends TextParser[InternalRow] {
  private val word = Pattern.compile("\\S+", Pattern.UNICODE_CHARACTER_CLASS)
  private val separator = delimiter.map(Pattern.compile(_, Pattern.LITERAL))

  override def divide(head: Content): Option[SplitRule[InternalRow]] = Some(SplitRule(Boundary.EmptyLine, 0L, read))

  override def read(content: Content): Iterator[InternalRow] = {
    val lines = new Lines(content)
    val cells = columns.fields.map { field =>
      val element = field.dataType.asInstanceOf[ArrayType].elementType
      val cast = TextCasts.to(element, TextCasts.elementOf(FeatureTypes.featureOf(field)), namesLabels = true)
      val index = names.indexOf(field.name)
      (parts: Array[String]) => {
        val text = if (index < parts.length) parts(index) else ""
        try cast(text)
        catch {
          case NonFatal(_) =>
            throw TextErrors.doesNotFit(
              content.at(lines.number),
              schema.misfit(field.name, field.name, s"'$text'", element.simpleString)
            )
        }
      }
    }

    new RowIterator(() => {
      val lists = cells.map(_ => ArrayBuffer.empty[Any])
      var length = 0L
      var isCut = false
      while (!isCut && lines.next()) {
        val line = lines.text(withEnding = false).toString
        if (!word.matcher(line).find()) isCut = length > 0
        else if (!skipped.exists(line.startsWith)) {
          val parts = split(line)
          for (column <- cells.indices) lists(column) += cells(column)(parts)
          // Each token is an object in memory, however short.
          length += line.length + 64L * cells.length
          if (length > Content.MaxRowBytes)
            throw TextErrors
              .rowTooLong(content.at(lines.number), Content.MaxRowBytes, "End each sentence with an empty line.")
        }
      }
      if (length == 0) null else new GenericInternalRow(lists.map(list => new GenericArrayData(list.toArray[Any]): Any))
    })
  }

  /** No further than the columns go, however many words the line has. */
  private def split(line: String): Array[String] = separator.map(_.split(line, names.size + 1)).getOrElse {
    val words = word.matcher(line)
    Iterator.continually(words).takeWhile(_.find()).map(_.group).take(names.size).toArray
  }
}
