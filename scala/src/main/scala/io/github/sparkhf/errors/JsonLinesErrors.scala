package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.layoutConflict

/** What cannot be written as JSON Lines, because a reader would not give it back as it was. */
object JsonLinesErrors {
  def parquetOption(name: String): UsageException = invalidOption(
    s"Option '$name' is for Parquet files, and this write makes JSON Lines. Remove the option."
  )

  /** @param kind the values in words, such as "binary values" */
  def unsupportedType(column: String, kind: String): UsageException = new UsageException(
    "HF_UNSUPPORTED_TYPE",
    s"Column '$column' holds $kind, which `datasets` cannot load from JSON Lines. Drop the column, turn it into a " +
      "string, or write Parquet."
  )

  def unsupportedValue(column: String, reason: String): DataException = new DataException(
    "HF_VALUE_DOES_NOT_FIT",
    s"Column '$column' cannot be written as JSON Lines: $reason. Change such values, or write Parquet."
  )

  def textTakenForTime(column: String, example: String): DataException = new DataException(
    "HF_VALUE_DOES_NOT_FIT",
    s"Column '$column' cannot be written as JSON Lines: its strings, such as '$example', all look like dates, and " +
      "`datasets` would respell them as 'yyyy-MM-dd HH:mm:ss'. Spell them so, or write them to one file with other strings. " +
      "In a new dataset or an overwrite, you can also cast the column to date or timestamp, or write Parquet."
  )

  def lineTooLong(bytes: Long, limit: Int): DataException = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"A row takes $bytes bytes as JSON, and `datasets` cannot load a line of more than $limit. Divide such rows, or " +
      "write Parquet."
  )

  def escapedLineTooLong(bytes: Int, limit: Int): DataException = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"A row takes up to $bytes bytes once `datasets` has escaped it, as it does beside a Json column, and it cannot " +
      s"load a line of more than $limit. Divide such rows, or write Parquet."
  )

  def otherLayout(target: String, key: String): UsageException = layoutConflict(
    s"Cannot write JSON Lines to the $target: the card gives the config '$key', with which the new files could not " +
      "be read. Overwrite all of its splits, or write to another config."
  )
}
