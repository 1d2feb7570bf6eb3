package io.github.sparkhf.formats.csv

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.parsing._
import io.github.sparkhf.types.Features

/** CSV and TSV, as pandas reads them, except where it would change a value. */
object CsvFormat extends Format {
  override val options: Seq[String] = CsvOptions.Names ++ Encoding.Names :+ StoredSchemas.MergeOption

  override val refusedOptions: Map[String, String] = CsvOptions.Refused

  override def open(context: FormatContext): FormatReader = {
    val (texts, options) = (TextFiles(context, "csv"), CsvOptions(context))
    // As in `datasets`, the option `features` also chooses the columns.
    val choosesColumns = context.features.nonEmpty && TextSchema.choosesFeatures(context)
    val sample =
      if (choosesColumns || context.userSchema.nonEmpty) None
      else SampleChooser.survey(context, texts, new CsvTypeSampler(options))
    sample.foreach(sampled => checkAgreement(sampled.types.guesses, context.snapshot.name))

    val columns = sample.toVector.flatMap(_.types.columns)
    val marks = columns.map(_.name).zip(DecimalMark.settle(columns.map(_.spellings))).toMap
    val isPartial = sample.exists(_.isPartial)
    val found = TextSchema(context) {
      val declared = context.features.getOrElse(Features(Nil))
      // An index that only counts the rows says nothing, but that is known only if every row was seen.
      val added = columns.filter(column => declared.get(column.name).isEmpty && (isPartial || !column.countsRows))
      Features(declared.fields ++ added.map(column => column.name -> column.feature(marks(column.name), isPartial)))
    }
    val schema = found.copy(dropsOthers = found.dropsOthers || choosesColumns)
    new TextReader(texts, schema.fields, new CsvRows(schema, _, options, marks))
  }

  /** Files that begin with the same line must be read in the same way. */
  private def checkAgreement(guesses: Set[HeadGuess], dataset: String): Unit =
    for ((line, readings) <- guesses.groupBy(_.firstLine) if readings.size > 1)
      throw TextErrors.filesDisagree(dataset, line)
}
