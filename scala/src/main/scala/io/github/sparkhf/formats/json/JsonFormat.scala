package io.github.sparkhf.formats.json

import java.util.Locale

import com.fasterxml.jackson.core.JsonToken.FIELD_NAME
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.parsing._
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Features

/** JSON and JSON Lines, told apart by their content. */
object JsonFormat extends Format {

  /** The columns that pandas, which reads under `field`, takes for times. */
  private val TimeName = "date|datetime|modified|timestamp.*|.*_at|.*_time".r.pattern

  override val options: Seq[String] = Encoding.Names ++
    Seq(
      "field",
      "on_mixed_types",
      "parse_agent_traces",
      "chunksize",
      "block_size",
      "use_threads",
      StoredSchemas.MergeOption
    )

  override val refusedOptions: Map[String, String] =
    Map("newlines_in_values" -> "rows may span lines without it, so leave it out")

  override def open(context: FormatContext): FormatReader = {
    val options = context.options
    if (options.flag("parse_agent_traces").contains(true) && options.isPassed("parse_agent_traces"))
      throw TextErrors.agentTraces()
    val texts = TextFiles(context, "json")
    val field = options.text("field").filter(_ != "None")
    val declared = context.userSchema.map(_.fieldNames.toSeq).orElse(context.features.map(_.names))
    val bareColumn = declared match {
      case Some(Seq(onlyColumn)) => onlyColumn
      case _ => "text"
    }
    val neverUsesJson =
      options.oneOf("on_mixed_types", Seq("use_json")).isEmpty && options.literal("on_mixed_types").nonEmpty

    val schema = TextSchema(context) {
      SampleChooser.survey(context, texts, new JsonTypeSampler(field, bareColumn)) match {
        case Some(sample) => describe(sample, context.features, field.nonEmpty, neverUsesJson)
        case None => context.features.getOrElse(Features(Nil))
      }
    }
    new TextReader(texts, schema.fields, new JsonRows(schema, _, field, bareColumn))
  }

  private def describe(
      sampled: Sample[JsonSample],
      declared: Option[Features],
      hasField: Boolean,
      unitesKeys: Boolean
  ): Features = {
    val sample = sampled.types
    val rules = JsonShape.Rules(unitesKeys || hasField || sample.isIndented, sample.isList, sampled.isPartial)
    def ofColumn(name: String) = if (!hasField) rules
    else {
      val isTime = TimeName.matcher(name.toLowerCase(Locale.ROOT)).matches
      rules.copy(times = if (isTime) JsonShape.Time | JsonShape.FineTime else 0, areTimesTopLevel = true)
    }
    val columns = sample.shape.fieldsBeyond(declared.toSeq.flatMap(_.fields), ofColumn)
    // `datasets` adds the columns that hold `Json` to the first row, so they come before other late ones.
    val (first, rest) = columns.splitAt(if (declared.isEmpty) sample.firstRowWidth else columns.size)
    Features(first ++ rest.sortBy(column => !holdsJson(column._2)))
  }

  private def holdsJson(feature: Feature): Boolean = feature match {
    case Features(fields) => fields.exists(field => holdsJson(field._2))
    case list: Feature.ListOf => holdsJson(list.element)
    case other => JsonDocuments.isJson(other)
  }
}

/** @param isIndented whether the first row is an object on several lines, outside any list */
private final case class JsonSample(shape: JsonShape, firstRowWidth: Int, isList: Boolean, isIndented: Boolean)

private final class JsonTypeSampler(field: Option[String], bareColumn: String) extends TypeSampler[JsonSample] {
  override def divide(head: Content): Option[SplitRule[JsonSample]] = JsonRecords.divide(head, field, read)

  override def merge(first: JsonSample, later: JsonSample): JsonSample =
    first.copy(shape = first.shape.absorb(later.shape))

  override def read(content: Content): Iterator[JsonSample] = {
    val records = new JsonRecords(content, field)
    val (parser, shape) = (records.parser, new JsonShape(depth = 0))
    // `datasets` looks at all of a list.
    val readsAll = records.isList && content.quota.setsTypes
    content.quota.takesAll = readsAll
    def isEnough = !readsAll && content.count - records.preamble > content.budget
    var sample = Option.empty[JsonSample]
    records.explained {
      while (!(sample.nonEmpty && isEnough) && records.next()) {
        if (records.isBare) shape.observeField(bareColumn, parser)
        else
          while (parser.nextToken() == FIELD_NAME) {
            val column = parser.currentName
            parser.nextToken()
            shape.observeField(column, parser)
            if (shape.width > Content.MaxColumns)
              throw TextErrors.tooManyColumns(
                records.place,
                Content.MaxColumns,
                "Write the rows as a list, or as one object on each line."
              )
          }
        if (sample.isEmpty)
          sample = Some(JsonSample(shape, shape.width, records.isList, !records.isList && records.spansLines))
      }
      if (sample.nonEmpty && isEnough) content.quota.leftRows = true
    }
    sample.iterator
  }
}

private final class JsonRows(schema: TextSchema, columns: StructType, field: Option[String], bareColumn: String)
    extends TextParser[InternalRow] {

  override def divide(head: Content): Option[SplitRule[InternalRow]] = JsonRecords.divide(head, field, read)

  override def read(content: Content): Iterator[InternalRow] = {
    val records = new JsonRecords(content, field)
    val readers = new ValueReaders(schema, records.isList, records.doesNotFit)
    val parser = records.parser
    lazy val ofObjects = readers.rows(columns)
    val bareIndex = columns.fieldNames.indexOf(bareColumn)
    lazy val ofValues = readers.column(columns(bareIndex))
    val isBareKnown = schema.fields.fieldNames.contains(bareColumn)

    def bareRow(): InternalRow = {
      if (!isBareKnown) records.doesNotFit(schema.unknownColumn(bareColumn))
      val row = new GenericInternalRow(columns.size)
      if (bareIndex < 0) Tokens.skip(parser) else row.update(bareIndex, ofValues.read(parser))
      row
    }

    new RowIterator(() =>
      records.explained {
        if (!records.next()) null
        else if (records.isBare) bareRow()
        else ofObjects.read(parser).asInstanceOf[InternalRow]
      }
    )
  }
}
