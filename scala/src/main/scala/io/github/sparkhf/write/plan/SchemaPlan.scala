package io.github.sparkhf.write.plan

import org.apache.spark.sql.types._

import io.github.sparkhf.auth.Notices
import io.github.sparkhf.compat.Lineage
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureSources
import io.github.sparkhf.types.FeatureSources.shown
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.TypeMismatch
import io.github.sparkhf.write.parquet.ParquetEncoding

/** Decides the features that a write's files have, before any is uploaded. */
private[write] final class SchemaPlan(request: WriteRequest, origin: RowOrigin) {
  import SchemaPlan._

  checkShape(request.schema, "The DataFrame")

  private val option = FeatureTypes.checkKnown(request.options.features)
  private val declared = option.names.toSet ++ request.schema.filter(FeatureTypes.isDeclared).map(_.name)
  private val lineage = origin.query.map(Lineage.of(_, isCastToTable = origin.table.nonEmpty))
  private val sources = new FeatureSources(request.schema, lineage, option)

  /** The encoding for a dataset that sets no schema: the option's features, then the columns' own. */
  val unbound: ParquetEncoding = encodingOf(sources.features())

  /** The encoding for this dataset. Warns of each feature that it loses. */
  def bound(state: DatasetState): ParquetEncoding = {
    val encoding = state.boundFeatures match {
      case Some(existing) => agreeingWith(existing, state)
      case None =>
        ownRows(state) match {
          case Some(replaced) => encodingOf(sources.features(replaced))
          case None => unbound
        }
    }
    // Spark's cast drops the quotes of a string, so the text "12" would be stored as the number 12.
    for (column <- lineage.toSeq.flatMap(_.variantsCastToText) if encoding.features.get(column).exists(holdsJson))
      throw ValueErrors.variantCastToText(column)
    sources.losses(encoding.features).foreach(Notices.tell)
    encoding
  }

  private def encodingOf(features: Features): ParquetEncoding = {
    val encoding = ParquetEncoding(request.schema, features, declared, declared, request.options.parquet)
    verified(encoding)(ValueErrors.typeDoesNotFitFeature)
  }

  /** The features that the split was read with, if it is rewritten from its own rows. */
  private def ownRows(state: DatasetState): Option[Features] =
    origin.rowInputs
      .find(input => request.overwrites && ReadHistory.of(input).exists(_.overlaps(state)))
      .map(input => FeatureTypes.featuresOf(input.reader.schema))

  /** With the features of the files that stay. */
  private def agreeingWith(existing: Features, state: DatasetState): ParquetEncoding = {
    def refusal(cause: String): Exception =
      if (state.binding.exists(state.own.contains)) ValueErrors.rowsDoNotFitSplit(state.label, cause)
      else ValueErrors.rowsDoNotFitConfig(state.label, state.binding.head.label, cause)
    for (clash <- sources.labelClash(unbound.features, existing))
      throw ValueErrors.labelsDifferFromStored(state.label, clash)
    for ((name, own) <- unbound.features.fields; theirs <- existing.get(name))
      if (contradicts(own, theirs, declared(name)))
        throw refusal(s"column '$name' is ${shown(own)} and not ${shown(theirs)}")
    // A feature that `datasets` lacks says nothing about its values, so they must have the type of the stored ones.
    def storedAs(name: String) = state.storedFeatures.flatMap(_.get(name)).orElse(unbound.features.get(name))
    val features = Features(existing.fields.map { case (name, theirs) =>
      name -> (if (isKnown(theirs)) theirs else storedAs(name).getOrElse(theirs))
    })
    verified(unbound.copy(features = features, binding = existing.names.toSet))(refusal)
  }
}

private[write] object SchemaPlan {

  /** Whether files of the second can share a config with those of the first. The order of fields does not matter. */
  def agree(first: Features, second: Features): Boolean =
    first.names.toSet == second.names.toSet && first.fields.forall { case (name, feature) =>
      !isKnown(feature) || second.get(name).map(FeatureJson.write).contains(FeatureJson.write(feature))
    }

  private def isKnown(feature: Feature): Boolean = FeatureTypes.unknownIn(feature).isEmpty

  private def holdsJson(feature: Feature): Boolean = feature match {
    case Features(fields) => fields.exists { case (_, field) => holdsJson(field) }
    case list: ListOf => holdsJson(list.element)
    case _ => FeatureTypes.isJson(feature)
  }

  /** One kind of media would become another, or a feature that the user asked for would be lost. */
  private def contradicts(own: Feature, theirs: Feature, isDeclared: Boolean): Boolean = (own, theirs) match {
    case (Features(fields), other: Features) =>
      fields.exists { case (name, field) => other.get(name).exists(contradicts(field, _, isDeclared)) }
    case (list: ListOf, other: ListOf) => contradicts(list.element, other.element, isDeclared)
    case (_: ClassLabel, _: ClassLabel) => false
    case (named: Named, other: Named) => named.kind != other.kind
    case (_: ClassLabel | _: Named, _) => isDeclared
    case _ => false
  }

  private def verified(encoding: ParquetEncoding)(refusal: String => Exception): ParquetEncoding =
    try {
      encoding.verify()
      encoding
    } catch { case mismatch: TypeMismatch => throw refusal(mismatch.getMessage) }

  private def checkShape(dataType: DataType, owner: String): Unit = dataType match {
    case struct: StructType =>
      if (struct.isEmpty) throw ValueErrors.noFields(owner)
      for (twice <- struct.names.diff(struct.names.distinct).headOption) throw ValueErrors.repeatedField(owner, twice)
      struct.foreach(field => checkShape(field.dataType, s"Column '${field.name}'"))
    case ArrayType(element, _) => checkShape(element, owner)
    case MapType(key, value, _) => Seq(key, value).foreach(checkShape(_, owner))
    case decimal: DecimalType if decimal.scale < 0 => throw ValueErrors.negativeScale(owner)
    case _ =>
  }
}
