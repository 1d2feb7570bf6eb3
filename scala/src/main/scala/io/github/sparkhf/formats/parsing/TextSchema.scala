package io.github.sparkhf.formats.parsing

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.TextErrors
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
  def unknownColumn(column: String): String = TextErrors.unknownColumn(column)

  def misfit(column: String, path: String, value: String, expected: String): String =
    TextErrors.misfit(path, value, expected, declared(column))
}

object TextSchema {

  /** The user's schema, or else what `describe` makes of the files and the declared features. */
  def apply(context: FormatContext)(describe: => Features): TextSchema = {
    val fields = context.userSchema.map(Schemas.nullable) match {
      case Some(own) => context.features.foldLeft(own)(FeatureTypes.annotate)
      case None => FeatureTypes.schemaOf(describe)
    }
    if (fields.isEmpty) throw TextErrors.noColumns(context.splits.head.name, context.snapshot.name)
    val declared = context.chosenSchema.map(_.fieldNames.toSeq).orElse(context.features.map(_.names)).getOrElse(Nil)
    TextSchema(fields, declared.toSet, context.chosenSchema.nonEmpty, choosesFeatures(context))
  }

  /** Whether the features are an option of the reader or the config. Those of `dataset_info` only describe. */
  def choosesFeatures(context: FormatContext): Boolean = context.options.value("features").nonEmpty
}
