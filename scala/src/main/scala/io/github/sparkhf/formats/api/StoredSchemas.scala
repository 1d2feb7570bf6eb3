package io.github.sparkhf.formats.api

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Background
import io.github.sparkhf.formats.columns.Schemas
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/**
 * For formats whose files state their schema: takes the dataset's from the features and as few files as will do. Make
 * it before sampling a file, since it starts a request of its own.
 *
 * @param schemaOf
 *   nothing for a file that is to be skipped
 */
final class StoredSchemas(context: FormatContext, schemaOf: DataFile => Option[StructType]) {
  import StoredSchemas._

  private val merges = context.options.flag(MergeOption).contains(true)

  // As in `datasets`, the first split names the columns of all.
  private val firstSplit = new OtherSplit(context, context.config.splitNames.headOption)(s => schemaOf(s.files.head))

  /** The schema as the features give it, unless files could add to it. */
  def declared: Option[TargetSchema] = context.features.map(FeatureTypes.schemaOf).collect {
    case schema if !merges && !Schemas.hasNullType(schema) => target(schema, None)
  }

  /** @param embedded the features that the first file holds, beside its schema `own` */
  def target(own: StructType, embedded: Option[Features]): TargetSchema = {
    val base = context.userSchema.map(Schemas.nullable).getOrElse(keepInstants(fromFiles(own), own, embedded))
    val schema = (embedded ++ context.features).foldLeft(base)(FeatureTypes.annotate)
    TargetSchema(schema, context.features.nonEmpty || context.chosenSchema.nonEmpty, context.chosenSchema.nonEmpty)
  }

  /**
   * Spark's older timestamps (INT96) are instants, though their feature names no zone. A card that only repeats that
   * feature, as it does after an append or ALTER TABLE, must not turn them into local times.
   */
  private def keepInstants(schema: StructType, own: StructType, embedded: Option[Features]): StructType = {
    val repeated = embedded.toSeq.flatMap(_.fields).intersect(context.features.toSeq.flatMap(_.fields)).toMap
    Schemas.withInstantsOf(schema, StructType(own.filter(field => repeated.contains(field.name))))
  }

  private def fromFiles(own: StructType): StructType = {
    val start = context.features.map(FeatureTypes.schemaOf).orElse(firstSplit.result.flatten)
    var known =
      start.fold(own)(if (context.features.isEmpty || merges) Schemas.widen(_, own) else Schemas.complete(_, own))
    // A column that is all null in one file has no type yet.
    val rest = context.splits.flatMap(_.files).drop(1)
    val others = rest.take(if (merges) Int.MaxValue else MaxFilesForNullTypes).grouped(FilesAtOnce)
    while (others.hasNext && (merges || Schemas.hasNullType(known)))
      for (other <- Background.driver.map(others.next())(schemaOf).flatten)
        known = if (merges) Schemas.widen(known, other) else Schemas.complete(known, keepKnown(other, known))
    known
  }

  private def keepKnown(other: StructType, known: StructType): StructType = {
    val names = known.fieldNames.toSet
    StructType(other.filter(field => names(field.name)))
  }
}

object StoredSchemas {
  val MergeOption: String = "mergeSchema"

  private val FilesAtOnce = 32
  private val MaxFilesForNullTypes = 32
}
