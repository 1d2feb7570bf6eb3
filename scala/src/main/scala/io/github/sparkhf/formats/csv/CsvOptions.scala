package io.github.sparkhf.formats.csv

import java.util.regex.Pattern

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.options.Options

/**
 * How records and fields are marked. A separator of several characters is a regular expression, as in pandas.
 *
 * @param doubtsQuotes
 *   whether nobody said that quotes enclose fields, so that one which seems to swallow rows is an error
 */
private final case class CsvSyntax(
    separator: String = ",",
    quote: Option[Char] = Some('"'),
    escape: Option[Char] = None,
    comment: Option[Char] = None,
    lineEnd: Option[Char] = None,
    doublesQuotes: Boolean = true,
    skipsSpaces: Boolean = false,
    skipsBlankLines: Boolean = true,
    doubtsQuotes: Boolean = true
) {
  def splitsAtBlanks: Boolean = separator == "\\s+"

  def isPattern: Boolean = separator.length > 1 && !splitsAtBlanks
}

/**
 * How cells are spelled.
 *
 * @param missing
 *   more words for null: for all columns under `None`, else by name
 * @param defaultMissing
 *   whether pandas' own words are null: if unset, in all but text columns
 */
private final case class CellSyntax(
    missing: Map[Option[String], Set[String]],
    defaultMissing: Option[Boolean],
    trues: Set[String],
    falses: Set[String],
    decimal: Option[Char],
    thousands: Option[Char]
)

/**
 * The options of `pandas.read_csv`. Travels to executors.
 *
 * @param detectsSeparator
 *   whether nobody chose one, so that each file may have its own
 * @param detectsTitle
 *   whether nobody said where the header is
 * @param header
 *   the index of its record
 */
private final case class CsvOptions(
    syntax: CsvSyntax,
    cells: CellSyntax,
    detectsSeparator: Boolean,
    detectsTitle: Boolean,
    header: Option[Int],
    names: Option[Vector[String]],
    usedColumns: Option[Seq[CsvOptions.Column]],
    indexColumns: Option[Seq[CsvOptions.Column]],
    skippedFirst: Long,
    skippedRecords: Set[Long],
    maxRows: Option[Long],
    onBadLines: String,
    isMultiLine: Boolean
) {
  def skips(record: Long): Boolean = record < skippedFirst || skippedRecords.nonEmpty && skippedRecords(record)
}

private object CsvOptions {

  /** By position or by name. */
  type Column = Either[Int, String]

  val Names: Seq[String] =
    ("sep delimiter header names column_names usecols index_col skiprows skipfooter nrows quotechar quoting " +
      "escapechar doublequote comment lineterminator dialect skipinitialspace skip_blank_lines na_values " +
      "keep_default_na na_filter true_values false_values decimal thousands on_bad_lines error_bad_lines " +
      "warn_bad_lines multiLine engine chunksize memory_map float_precision date_format verbose").split(' ').toSeq

  val Refused: Map[String, String] = Map(
    "converters" -> "Python functions cannot run in the reader, so convert the column with withColumn",
    "prefix" -> "pandas has dropped it, so use the option names",
    "mangle_dupe_cols" -> "repeated names are always numbered, so leave it out"
  )

  def apply(context: FormatContext): CsvOptions = {
    val options = context.options
    val reader = new OptionReader(options)
    import reader._

    if (count("skipfooter").exists(_ > 0)) refuse("skipfooter", "0, as in `datasets`. Use nrows, or filter the rows")
    val separator = chosenSeparator(context, reader)
    val quoting = options.oneOf("quoting", Seq("0", "1", "2", "3"))
    val syntax = CsvSyntax(
      separator.getOrElse(","),
      if (quoting.contains("3")) None else char("quotechar").orElse(Some('"')),
      char("escapechar"),
      char("comment"),
      char("lineterminator"),
      !options.flag("doublequote").contains(false),
      options.flag("skipinitialspace").contains(true),
      !options.flag("skip_blank_lines").contains(false),
      doubtsQuotes = quoting.isEmpty
    )

    val listed = options.value("column_names", "names").map(words(_).toVector)
    if (listed.exists(all => all.distinct.size != all.size)) refuse("names", "a list without repeats")
    val headerOption = options.literal("header").filter(_.asText != "infer")
    val header = headerOption match {
      case Some(value) => headerRow(value, reader)
      case None => if (listed.isEmpty) Some(0) else None
    }
    val skipped = options.value("skiprows")
    if (skipped.exists(rows => !rows.itemsOrSelf.forall(_.isIntegralNumber)))
      refuse("skiprows", "a number or a list of numbers")
    val (skippedFirst, skippedRecords) = skipped match {
      case Some(rows) if rows.isArray => (0L, rows.items.map(_.asLong).toSet)
      case Some(count) => (count.asLong, Set.empty[Long])
      case None => (0L, Set.empty[Long])
    }
    val defaultOnBadLines = if (options.flag("error_bad_lines").contains(false)) "skip" else "error"

    CsvOptions(
      syntax,
      cellSyntax(options, reader),
      detectsSeparator = separator.isEmpty,
      detectsTitle = headerOption.isEmpty && listed.isEmpty && skipped.isEmpty,
      header,
      if (listed.nonEmpty || header.nonEmpty) listed else context.userSchema.map(_.fieldNames.toVector),
      options.value("usecols").map(columns),
      options.value("index_col").map(index => if (index.isBoolean) Nil else columns(index)),
      skippedFirst,
      skippedRecords,
      count("nrows"),
      options.oneOf("on_bad_lines", Seq("error", "warn", "skip")).getOrElse(defaultOnBadLines),
      options.flag("multiLine").contains(true)
    )
  }

  /** The tab that `.tsv` implies is a default, and does not count as chosen. */
  private def chosenSeparator(context: FormatContext, reader: OptionReader): Option[String] = {
    val options = context.options
    val names = if (options.isPassed("sep")) Seq("sep", "delimiter") else Seq("delimiter", "sep")
    val isChosen = names.exists(name => options.isPassed(name) || context.config.options.contains(name))
    val named = if (isChosen) names.flatMap(reader.sign).headOption else None
    val separator = named.orElse {
      options.oneOf("dialect", Seq("excel", "excel-tab", "unix")).map(name => if (name == "excel-tab") "\t" else ",")
    }
    def isUsablePattern(text: String) = Try(Pattern.compile(text)).toOption.exists(!_.matcher("").matches)
    if (separator.exists(text => text.length > 1 && !isUsablePattern(text)))
      reader.refuse("sep", "one character, or a regular expression that matches at least one, such as \\|\\|")
    separator
  }

  private def headerRow(value: JsonNode, reader: OptionReader): Option[Int] =
    if (value.isArray && value.size == 1) headerRow(value.get(0), reader)
    else if (value.isNull || value.asText.equalsIgnoreCase("false")) None
    else if (value.asText.equalsIgnoreCase("true")) Some(0)
    else if (value.canConvertToInt && value.asInt >= 0) Some(value.asInt)
    else
      reader.refuse("header", "the number of one row, from 0, or None. For several header rows use names and skiprows")

  private def cellSyntax(options: Options, reader: OptionReader): CellSyntax = {
    def spellings(name: String) = options.value(name).toSeq.flatMap(_.itemsOrSelf).map(_.asText).toSet
    // A number is missing however it is spelled.
    def nulls(value: JsonNode): Set[String] = value.itemsOrSelf.map(_.asText).toSet.flatMap { (word: String) =>
      if (word.matches("-?\\d+(\\.0)?")) Set(word.stripSuffix(".0"), word.stripSuffix(".0") + ".0") else Set(word)
    }
    val filters = !options.flag("na_filter").contains(false)
    val missing: Map[Option[String], Set[String]] = options.value("na_values") match {
      case Some(byName) if filters && byName.isObject =>
        byName.entries.map { case (name, words) => Option(name) -> nulls(words) }.toMap
      case Some(forAll) if filters => Map(None -> nulls(forAll))
      case _ => Map.empty
    }
    val defaults = if (filters) options.flag("keep_default_na") else Some(false)
    CellSyntax(
      missing,
      defaults,
      spellings("true_values"),
      spellings("false_values"),
      reader.char("decimal"),
      reader.char("thousands")
    )
  }

  private final class OptionReader(options: Options) {
    def refuse(name: String, expected: String): Nothing = throw TextErrors.badOption(name, expected)

    def count(name: String): Option[Long] =
      options.parsed(Seq(name), "a whole number") { text =>
        require(text.toLong >= 0)
        text.toLong
      }

    /** An option that names a sign. It may be given bare, in Python's quotes, or as an escape such as `\t`. */
    def sign(name: String): Option[String] =
      options.text(name).filter(text => text.nonEmpty && text != "None").map { text =>
        val unquoted = options.value(name) match {
          case Some(literal) if text.length > 2 && literal.isTextual => literal.asText
          case _ => text
        }
        Map("\\t" -> "\t", "\\n" -> "\n", "\\r" -> "\r").getOrElse(unquoted, unquoted)
      }

    def char(name: String): Option[Char] =
      sign(name).map(text =>
        if (text.length == 1 && text.head < 128) text.head else refuse(name, "one ASCII character")
      )

    /** A list, or text with commas. */
    def words(value: JsonNode): Seq[String] =
      if (value.isArray) value.items.map(_.asText) else value.asText.split(',').toSeq.map(_.trim)

    def columns(value: JsonNode): Seq[Column] =
      if (value.itemsOrSelf.forall(_.isIntegralNumber)) value.itemsOrSelf.map(index => Left(index.asInt))
      else words(value).map(Right(_))
  }
}
