package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** Failures of CSV, JSON and the other text formats. A `place` names the file and, where it is known, the line. */
object TextErrors {
  private val ValueShown = 100

  // The options or the schema are wrong, whatever the files hold.

  def badOption(name: String, expected: String): UsageException =
    invalidOption(s"Option '$name' must be $expected.")

  def agentTraces(): UsageException =
    unsupported(
      "Option 'parse_agent_traces' needs the Python package teich. Leave it out to get a row for each event, or " +
        "use spark_huggingface.from_dataset."
    )

  def notOneColumn(format: String, columns: Seq[String]): UsageException =
    invalidOption(
      s"The format $format has one column, but the schema has ${choices(columns)}. Declare one, with the option " +
        "features or with spark.read.schema."
    )

  def badConllColumn(column: String): UsageException =
    invalidOption(
      s"The CoNLL column '$column' must be a list, and be named once in the option column_names."
    )

  // The file may be sound, but an option has to say how it was saved.

  private def needsOption(place: String, problem: String) =
    new DataException("HF_FILE_NEEDS_OPTION", s"$place: $problem")

  /** @param isExact whether the place is that of the bad byte, and not a little before it */
  def wrongEncoding(place: String, charset: String, isExact: Boolean = true): DataException =
    needsOption(
      place,
      s"the text ${if (isExact) "" else "here or soon after "}is not valid $charset. Set the option encoding " +
        "(cp1252 or utf-16, for example), or encoding_errors=replace."
    )

  def tooManyFields(place: String, fields: Int, columns: Int): DataException =
    needsOption(
      place,
      s"the row has $fields fields, but there are $columns columns. Check the options sep, quoting and skiprows " +
        "(for a title above the header), or set on_bad_lines=skip to leave such rows out."
    )

  def unclosedQuote(place: String): DataException =
    needsOption(
      place,
      "a quote opens here and never closes. If quotes are plain text in this file, set the option quoting=3. If " +
        "the value is over 1 MiB long, set multiLine=true."
    )

  def strayQuote(place: String): DataException =
    needsOption(
      place,
      "a quote opens here and takes in what looks like other fields or rows. If quotes are plain text in this file, " +
        "set the option quoting=3. If they enclose values, set quoting=0."
    )

  def ambiguousSeparator(place: String, one: String, other: String): DataException =
    needsOption(place, s"the file is a table with either separator, '$one' or '${shown(other)}'. Set the option sep.")

  def filesDisagree(dataset: String, firstLine: String): DataException =
    needsOption(
      s"Dataset '$dataset'",
      s"several files begin with '${shown(firstLine)}', but their rows disagree on what that line is. Set the option " +
        "sep, or skiprows if it is a title."
    )

  def ambiguousNumber(place: String, column: String, value: String): DataException =
    needsOption(
      place,
      s"the column '$column' holds '${shown(value)}', whose mark may set off decimals or thousands. Set the options " +
        "decimal and thousands."
    )

  def firstRowTooFar(place: String): DataException =
    needsOption(place, "its first row is too far in. Set the option names.")

  def noSuchColumn(place: String, column: String, columns: Seq[String], option: String): DataException =
    needsOption(place, s"there is no column $column. Choose from ${choices(columns)} for the option $option.")

  def headerLacksSchema(place: String, header: Seq[String]): DataException =
    needsOption(
      place,
      s"the header has none of the schema's columns, but ${choices(header)}. Use these names, or set the option " +
        "header=None if there is no header, or header=0 and names to rename the columns."
    )

  def noSuchKey(place: String, key: String, keys: Iterable[String]): DataException =
    needsOption(place, s"there is no key '$key'. Set the option field to one of: ${choices(keys)}.")

  def keyHoldsNoRows(place: String, key: String): DataException =
    needsOption(place, s"the key '$key' holds no list. Set the option field to the key that holds the rows.")

  // The file is damaged.

  private def badFile(place: String, problem: String) = new DataException("HF_BAD_FILE", s"$place: $problem")

  /** @param rowLine where the row starts, if that is on an earlier line */
  def invalidJson(place: String, reason: String, rowLine: Option[Int]): DataException = {
    val row = rowLine.map(line => s" in the row that starts on line $line").getOrElse("")
    badFile(place, s"the JSON$row is not valid: $reason. Correct the file, or leave it out with the option data_files.")
  }

  def unclosedJson(place: String): DataException =
    badFile(place, "the JSON that starts here is never closed. Replace the file if it was cut short.")

  def rowIsNoObject(place: String, start: String): DataException =
    badFile(place, s"a row must be an object in braces, but this one starts with ${start.take(40)}. Correct the file.")

  def jsonAfterList(place: String): DataException =
    badFile(place, "more JSON follows the list of rows. Write one list in a file, or one object on each line.")

  def noColumns(split: String, dataset: String): DataException =
    new DataException(
      "HF_NO_COLUMNS",
      s"No column was found in split '$split' of '$dataset': its files are empty. Check the options split and " +
        "data_files, or give the schema with spark.read.schema."
    )

  // A row does not fit the schema.

  /** @param problem from [[unknownColumn]] or [[misfit]] */
  def doesNotFit(place: String, problem: String): DataException =
    new DataException("HF_VALUE_DOES_NOT_FIT", s"$place: $problem")

  def unknownColumn(column: String): String =
    s"the column '${shown(column)}' is not in the schema, which was taken from a sample. Set the option mergeSchema=true to " +
      "scan all files for columns, or give the schema with spark.read.schema."

  def misfit(column: String, value: String, expected: String, isDeclared: Boolean): String = {
    val wayOut =
      if (isDeclared) "Declare a type that fits, with the option features or with spark.read.schema."
      else "Set the option mergeSchema=true to scan all files for types, or give the schema with spark.read.schema."
    s"the column '$column' holds ${shown(value)}, which does not fit its type $expected. $wayOut"
  }

  // The file is past a limit.

  private def pastLimit(place: String, problem: String) = new DataException("HF_LIMIT_EXCEEDED", s"$place: $problem")

  def rowTooLong(place: String, limitBytes: Int, wayOut: String): DataException =
    pastLimit(place, s"a row is longer than the limit of ${limitBytes >> 20} MiB. $wayOut")

  def tooManyColumns(place: String, limit: Int, wayOut: String): DataException =
    pastLimit(place, s"there are more columns than the limit of $limit. $wayOut")

  def tooManyEmptyLines(place: String, limit: Int): DataException =
    pastLimit(place, s"more than the limit of $limit empty lines follow one another. Remove them from the file.")

  def jsonPastLimit(place: String, problem: String): DataException =
    pastLimit(
      place,
      s"$problem. Write smaller rows, leave the column out of the query, or give Spark more memory. If one key of " +
        "the file holds the rows, name it in the option field."
    )

  /** Short, and on one line. */
  private def shown(value: String): String =
    value.take(ValueShown).replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")
}
