package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.layoutConflict
import io.github.sparkhf.errors.CommonCodes.unsupported

/** Refusals of writes that route their rows by `split_column` or `config_column`. A `part` is "split" or "config". */
object RouteErrors {
  def partGivenTwice(part: String): UsageException =
    invalidOption(
      s"The option ${part}_column chooses each row's $part. Leave the $part out of the options and the path."
    )

  def configsInOneFolder(): UsageException = invalidOption(
    "With config_column, each config has a folder of its own. Leave out data_dir, and any folder after the repo's name."
  )

  def notText(option: String, column: String, dataType: String): UsageException = invalidOption(
    s"Option '$option' names the column '$column' of type $dataType, but names must be strings. Cast it to string, " +
      "or read labels with the option labels=names."
  )

  def notStored(subject: String, column: String): UsageException = invalidOption(
    s"$subject names '$column', which routes the rows and is not stored. To keep its values, route by a copy of it."
  )

  def inTable(): UsageException = unsupported(
    "A table is one split, so it takes neither split_column nor config_column. Write several splits with " +
      "df.write.format(\"huggingface\").save(path)."
  )

  def completeStream(): UsageException = unsupported(
    "A stream in the output mode complete cannot take split_column or config_column: a split that a batch has no " +
      "rows for would keep its old ones. Use the output mode append, or write in foreachBatch."
  )

  def noName(part: String, column: String, isNull: Boolean): DataException = badName(
    s"Column '$column' is ${if (isNull) "null" else "empty"} in some row, which then has no $part. Filter such rows " +
      "out, or give them a name."
  )

  def invalidName(part: String, column: String, name: String, rule: String): DataException =
    badName(s"Column '$column' holds '${name.take(200)}', which cannot name a $part. $rule")

  def differOnlyInCase(part: String, first: String, second: String): DataException = badName(
    s"The ${part}s '$first' and '$second' would differ only in case, and their files would mix on Windows and " +
      "macOS. Spell them alike."
  )

  def tooManySplits(limit: Int): DataException = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"The rows name more than $limit splits of one config. Check that split_column names the right column, or use " +
      "partitionBy for so many values."
  )

  def tooManyRoutes(limit: Int): DataException = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"The rows name more than $limit splits in all configs together. Check that config_column names the right " +
      "column, or use partitionBy for so many values."
  )

  def noRowsLeft(splits: String, dataset: String): UsageException = invalidOption(
    s"This overwrite reads the $splits of $dataset and writes no rows back there, so the old rows would stay. Nothing " +
      "was written. To remove them, set the option partitionOverwriteMode=static. To keep them, set it to dynamic, or " +
      "load only the splits that you write."
  )

  def mayHaveNoRowsLeft(splits: String, dataset: String): UsageException = invalidOption(
    s"This session has read the $splits of $dataset, and the overwrite writes no rows back there. Its rows come from " +
      "a checkpoint, an RDD or local data, so they may repeat the old ones, which would stay. Nothing was written. " +
      "To keep the old rows, set the option partitionOverwriteMode=dynamic. To remove them, do the same and then " +
      "empty each such split with TRUNCATE TABLE, or with an overwrite that has no rows."
  )

  def sharedFiles(target: String, other: String): UsageException = layoutConflict(
    s"Cannot write rows to both the $target and the $other, which takes its files. Filter out the rows of the " +
      "second, which follows the first."
  )

  def folderOfOtherDataset(folder: String, dataset: String): UsageException = layoutConflict(
    s"Cannot write a config into the folder '$folder' of $dataset, which holds a dataset of its own. Write to " +
      "another folder of the bucket."
  )

  private def badName(message: String) = new DataException("HF_BAD_ROUTE", message)
}
