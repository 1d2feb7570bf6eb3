package io.github.sparkhf.write.plan

import org.apache.spark.sql.types._

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.parquet.ParquetEncoding
import io.github.sparkhf.write.parquet.TypeMismatch

/** Decides the features that a write's files have, before any is uploaded. */
private[write] object SchemaPlan {

  /** The encoding for a dataset that sets no schema: the option's features, then the columns' own. */
  def unbound(request: WriteRequest): ParquetEncoding = {
    checkShape(request.schema, "The DataFrame")
    val declared = request.options.features
    val features = Features(FeatureTypes.featuresOf(request.schema).fields.map { case (name, carried) =>
      name -> declared.get(name).getOrElse(carried)
    })
    verified(ParquetEncoding(request.schema, features, declared.names.toSet, request.options.parquet)) { cause =>
      s"The option 'features' does not fit: $cause. Cast the column, or correct the feature."
    }
  }

  /** The encoding that agrees with the files that stay. */
  def bound(state: DatasetState, unbound: ParquetEncoding): ParquetEncoding =
    state.boundFeatures.fold(unbound) { existing =>
      def refusal(cause: String): String =
        if (state.binding.exists(state.own.contains))
          s"Cannot add these rows to the ${state.label}: $cause. Select and cast the columns to match, or overwrite."
        else
          s"Cannot write the ${state.label}: `datasets` needs it to have the schema of the " +
            s"${state.binding.head.label}, but $cause. Select and cast the columns to match, or write to another config."
      for ((name, own) <- unbound.features.fields; theirs <- existing.get(name))
        if (contradicts(own, theirs, isDeclared = unbound.binding(name)))
          throw new HuggingFaceException(refusal(s"column '$name' is ${shown(own)} and not ${shown(theirs)}"))
      verified(unbound.copy(features = existing, binding = existing.names.toSet))(refusal)
    }

  /** Whether files of the two can share a config. The order of fields does not matter. */
  def agree(first: Feature, second: Feature): Boolean = FeatureJson.write(first) == FeatureJson.write(second)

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

  private def verified(encoding: ParquetEncoding)(message: String => String): ParquetEncoding =
    try {
      encoding.verify()
      encoding
    } catch { case mismatch: TypeMismatch => throw new HuggingFaceException(message(mismatch.getMessage)) }

  private def checkShape(dataType: DataType, owner: String): Unit = dataType match {
    case struct: StructType =>
      if (struct.isEmpty)
        throw new HuggingFaceException(s"$owner has no fields, which Parquet cannot store. Drop it, or add one.")
      for (twice <- struct.names.diff(struct.names.distinct).headOption)
        throw new HuggingFaceException(s"$owner has more than one '$twice'. Rename or drop all but one.")
      struct.foreach(field => checkShape(field.dataType, s"Column '${field.name}'"))
    case ArrayType(element, _) => checkShape(element, owner)
    case MapType(key, value, _) => Seq(key, value).foreach(checkShape(_, owner))
    case decimal: DecimalType if decimal.scale < 0 =>
      throw new HuggingFaceException(s"$owner has a negative scale, which Parquet cannot store. Cast it to scale 0.")
    case _ =>
  }
}
