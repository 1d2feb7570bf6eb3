package io.github.sparkhf.write.plan

import org.apache.spark.sql.types._

import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.TypeMismatch
import io.github.sparkhf.write.parquet.ParquetEncoding

/** Decides the features that a write's files have, before any is uploaded. */
private[write] object SchemaPlan {

  /** The encoding for a dataset that sets no schema: the option's features, then the columns' own. */
  def unbound(request: WriteRequest): ParquetEncoding = {
    checkShape(request.schema, "The DataFrame")
    val option = FeatureTypes.checkKnown(request.options.features)
    val features = Features(request.schema.map { field =>
      val carried = option.get(field.name).orElse(FeatureTypes.featureOf(field))
      field.name -> carried.getOrElse(FeatureTypes.ofType(field.dataType, field.name))
    })
    val declared = option.names.toSet ++ request.schema.filter(FeatureTypes.isDeclared).map(_.name)
    val encoding = ParquetEncoding(request.schema, features, declared, declared, request.options.parquet)
    verified(encoding)(ValueErrors.typeDoesNotFitFeature)
  }

  /** The encoding that agrees with the files that stay. */
  def bound(state: DatasetState, unbound: ParquetEncoding): ParquetEncoding = state.boundFeatures match {
    case None => unbound
    case Some(existing) =>
      def refusal(cause: String): Exception =
        if (state.binding.exists(state.own.contains)) ValueErrors.rowsDoNotFitSplit(state.label, cause)
        else ValueErrors.rowsDoNotFitConfig(state.label, state.binding.head.label, cause)
      for ((name, own) <- unbound.features.fields; theirs <- existing.get(name))
        if (contradicts(own, theirs, isDeclared = unbound.declared(name)))
          throw refusal(s"column '$name' is ${shown(own)} and not ${shown(theirs)}")
      // A feature that `datasets` lacks says nothing about its values, so they keep their own type.
      val features = Features(existing.fields.map { case (name, theirs) =>
        name -> (if (isKnown(theirs)) theirs else unbound.features.get(name).getOrElse(theirs))
      })
      verified(unbound.copy(features = features, binding = existing.names.toSet))(refusal)
  }

  /** Whether files of the second can share a config with those of the first. The order of fields does not matter. */
  def agree(first: Features, second: Features): Boolean =
    first.names.toSet == second.names.toSet && first.fields.forall { case (name, feature) =>
      !isKnown(feature) || second.get(name).map(FeatureJson.write).contains(FeatureJson.write(feature))
    }

  private def isKnown(feature: Feature): Boolean = FeatureTypes.unknownIn(feature).isEmpty

  /** The same number would name another class, or a feature that the user asked for would be lost. */
  private def contradicts(own: Feature, theirs: Feature, isDeclared: Boolean): Boolean = (own, theirs) match {
    case (Features(fields), other: Features) =>
      fields.exists { case (name, field) => other.get(name).exists(contradicts(field, _, isDeclared)) }
    case (list: ListOf, other: ListOf) => contradicts(list.element, other.element, isDeclared)
    case (ClassLabel(names), ClassLabel(others)) => !others.startsWith(names)
    case (named: Named, other: Named) => named.kind != other.kind
    case (_: ClassLabel | _: Named, _) => isDeclared
    case _ => false
  }

  private def shown(feature: Feature): String = FeatureJson.write(feature).toString.take(200)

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
