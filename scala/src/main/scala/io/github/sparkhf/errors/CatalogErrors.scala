package io.github.sparkhf.errors

import java.time.Instant

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** Statements that the SQL catalog refuses. */
object CatalogErrors {
  def configOrSplit(table: String, dataset: String): UsageException = new UsageException(
    "HF_AMBIGUOUS_TARGET",
    s"'$table' could name a config or a split. Name both, as in $dataset.default.test, and put backticks around a " +
      "part that holds a dot. SHOW TABLES IN <catalog>.<owner>.<name> lists them."
  )

  def noDefaultConfig(dataset: String, configs: Seq[String]): UsageException = new UsageException(
    "HF_CONFIG_NOT_FOUND",
    s"$dataset has several configs and no single default. Name the table as owner.name.config.split, with one of: " +
      s"${choices(configs)}."
  )

  def noHistory(dataset: String): UsageException = unsupported(s"$dataset has no history. Only a dataset repo has.")

  def noCommitAt(dataset: String, time: Instant, earliest: Option[Instant]): UsageException = new UsageException(
    "HF_REVISION_NOT_FOUND",
    s"$dataset has no commit at or before $time. Its history starts at ${earliest.mkString}."
  )

  def readOption(table: String, option: String): UsageException = new UsageException(
    "HF_UNKNOWN_OPTION",
    s"The table $table takes no option '$option'. Use its name and VERSION AS OF to choose what is read, or read it " +
      "with format(\"huggingface\"), which takes every option."
  )

  def placeInOption(option: String): UsageException = invalidOption(
    s"A table's name says where it is, as in owner.name.config.split. Leave the option '$option' out, and put " +
      "its value in the name."
  )

  def otherProvider(provider: String): UsageException =
    unsupported(s"Tables are written as Parquet. Leave out USING $provider.")

  def computedPartition(transform: String): UsageException =
    unsupported(s"Cannot partition by $transform. Compute it as a column of its own, and partition by that.")

  def statement(verb: String, subject: String, wayOut: String): UsageException =
    unsupported(s"The catalog does not $verb $subject. $wayOut.")
}
