package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** Errors about features, types and the values that must fit them. */
object ValueErrors {
  private val HowToMerge = "Set the option mergeSchema=true to take the schema from all files"

  def malformedFeature(feature: String, reason: String): DataException =
    new DataException("HF_BAD_FEATURE", s"Cannot read the feature ${feature.take(200)}: $reason.")

  def unknownFeature(name: String): DataException = new DataException(
    "HF_BAD_FEATURE",
    s"The feature type '$name' is unknown. Use one of `datasets`, such as string, int64, float32, Image or ClassLabel."
  )

  def featuresTooDeep(limit: Int): DataException =
    new DataException("HF_LIMIT_EXCEEDED", s"The features are nested more than $limit levels deep. Flatten them.")

  def featureOfNoColumn(name: String, columns: Seq[String]): UsageException = invalidOption(
    s"The features name '$name', which is not a column. The columns: ${choices(columns)}."
  )

  def unsupportedType(column: String, dataType: String): UsageException = new UsageException(
    "HF_UNSUPPORTED_TYPE",
    s"Column '$column' has the type $dataType, which `datasets` cannot load. Cast it, to string for example."
  )

  def noFields(owner: String): UsageException =
    new UsageException("HF_UNSUPPORTED_TYPE", s"$owner has no fields, which Parquet cannot store. Drop it, or add one.")

  def repeatedField(owner: String, name: String): UsageException =
    new UsageException("HF_UNSUPPORTED_TYPE", s"$owner has more than one '$name'. Rename or drop all but one.")

  def negativeScale(owner: String): UsageException = new UsageException(
    "HF_UNSUPPORTED_TYPE",
    s"$owner has a negative scale, which Parquet cannot store. Cast it to scale 0."
  )

  def lz4NeedsNewerSpark: UsageException =
    unsupported("Compression 'lz4' needs Spark 3.5 or later. Use snappy or zstd.")

  def typeDoesNotFitFeature(cause: String): UsageException = new UsageException(
    "HF_SCHEMA_MISMATCH",
    s"The features do not fit: $cause. Cast the column, or correct the feature."
  )

  def rowsDoNotFitSplit(split: String, cause: String): UsageException = new UsageException(
    "HF_SCHEMA_MISMATCH",
    s"Cannot add these rows to the $split: $cause. Select and cast the columns to match, or first change " +
      "the columns with ALTER TABLE, or overwrite."
  )

  def rowsDoNotFitConfig(split: String, others: Seq[String], cause: String): UsageException = new UsageException(
    "HF_SCHEMA_MISMATCH",
    s"Cannot write the $split: `datasets` needs it to have the schema of the ${others.take(5).mkString(" and the ")}, " +
      s"but $cause. Select and cast the columns to match, or write to another config. To change the schema, use ALTER " +
      "TABLE, or overwrite all splits of the config at once with the option split_column."
  )

  def variantCastToText(column: String): UsageException = new UsageException(
    "HF_SCHEMA_MISMATCH",
    s"Column '$column' holds Json, and Spark's cast of a variant to the table's string would change its text values. " +
      "Convert each variant with to_json, or write with format(\"huggingface\"), which takes variants."
  )

  def labelsDiffer(column: String, first: Seq[String], second: Seq[String]): UsageException = new UsageException(
    "HF_LABELS_DIFFER",
    s"Column '$column' would mix the numbers of the labels ${choices(first)} with those of the labels " +
      s"${choices(second)}, so some rows would change their class. Read the rows with the option labels=names, " +
      "which matches labels by name."
  )

  def labelsDifferFromStored(split: String, cause: String): UsageException = new UsageException(
    "HF_LABELS_DIFFER",
    s"Cannot write the $split: $cause, so some rows would change their class. Read the rows with the option " +
      "labels=names, which matches labels by name, or write to another config."
  )

  def valueDoesNotFit(column: String, reason: String): DataException = new DataException(
    "HF_VALUE_DOES_NOT_FIT",
    s"Column '$column' does not fit its feature: $reason. Correct the values or the feature."
  )

  /** @param isUsers whether the user gave the schema */
  def storedTypeDoesNotFit(
      file: String,
      column: String,
      stored: String,
      wanted: String,
      reason: Option[String],
      isUsers: Boolean
  ): DataException = {
    val wayOut =
      if (isUsers) "Change its type in spark.read.schema(...)."
      else s"$HowToMerge, or choose a type with spark.read.schema(...)."
    val detail = reason.map(", and " + _).getOrElse("")
    new DataException(
      "HF_VALUE_DOES_NOT_FIT",
      s"Column '$column' of file '$file' is $stored, but the dataset's schema has $wanted$detail. $wayOut"
    )
  }

  def labelWithoutName(file: String, column: String, reason: String): DataException = new DataException(
    "HF_VALUE_DOES_NOT_FIT",
    s"Column '$column' of file '$file' cannot be read as names: $reason. Leave out the option labels=names, or give " +
      "all the names with the option features."
  )

  def columnNotInSchema(file: String, column: String): DataException = new DataException(
    "HF_VALUE_DOES_NOT_FIT",
    s"File '$file' has the column '$column', which the files that gave the schema lack. $HowToMerge, or choose the " +
      "columns with spark.read.schema(...)."
  )

  def repeatedColumnInFile(file: String): DataException =
    new DataException("HF_BAD_FILE", s"File '$file' has two columns of the same name. Rewrite it with one renamed.")
}
