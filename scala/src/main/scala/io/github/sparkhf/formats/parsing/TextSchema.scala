package io.github.sparkhf.formats.parsing

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.columns.Schemas
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/**
 * The schema that text is read into, and what to say when the text does not fit. Travels to executors.
 *
 * @param declared
 *   the columns whose type the user or the card chose
 * @param dropsOthers
 *   whether columns outside the schema are left out without complaint
 * @param namesLabels
 *   whether `1` is first of all the name of a class, as opposed to its index. So it is in `datasets` for the option
 *   `features`, but not for those of `dataset_info`
 */
final case class TextSchema(fields: StructType, declared: Set[String], dropsOthers: Boolean, namesLabels: Boolean) {
  def unknownColumn(column: String): String =
    s"the column '$column' is not in the schema, which was taken from a sample. Set the option mergeSchema=true to " +
      "scan all files for columns, or give the schema with spark.read.schema."

  def misfit(column: String, path: String, value: String, expected: String): String = {
    val wayOut =
      if (declared(column)) "Declare a type that fits, with the option features or with spark.read.schema."
      else "Set the option mergeSchema=true to scan all files for types, or give the schema with spark.read.schema."
    s"the column '$path' holds ${value.take(100)}, which does not fit its type $expected. $wayOut"
  }
}

object TextSchema {

  /** The user's schema, or else what `describe` makes of the files and the declared features. */
  def apply(context: FormatContext)(describe: => Features): TextSchema = {
    val fields = context.userSchema.map(Schemas.nullable) match {
      case Some(own) => context.features.foldLeft(own)(FeatureTypes.annotate)
      case None => FeatureTypes.schemaOf(describe)
    }
    if (fields.isEmpty)
      throw new HuggingFaceException(
        s"No column was found in split '${context.splits.head.name}' of '${context.snapshot.name}': its files are " +
          "empty. Check the options split and data_files, or give the schema with spark.read.schema."
      )
    val declared = context.chosenSchema.map(_.fieldNames.toSeq).orElse(context.features.map(_.names)).getOrElse(Nil)
    TextSchema(fields, declared.toSet, context.chosenSchema.nonEmpty, choosesFeatures(context))
  }

  /** Whether the features are an option of the reader or the config. Those of `dataset_info` only describe. */
  def choosesFeatures(context: FormatContext): Boolean = context.options.value("features").nonEmpty
}
