package io.github.sparkhf.write.plan

import scala.collection.mutable

import org.apache.spark.sql.types._

import io.github.sparkhf.auth.Notices
import io.github.sparkhf.compat.Lineage
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.errors.JsonLinesErrors
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureSources
import io.github.sparkhf.types.FeatureSources.shown
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.FeatureTypes.holdsJson
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.TypeMismatch
import io.github.sparkhf.write.jsonl.JsonLinesEncoding
import io.github.sparkhf.write.parquet.ParquetEncoding
import io.github.sparkhf.write.task.DatasetEncoding

/** Decides the features that a write's files have, before any is uploaded. */
private[write] final class SchemaPlan(request: WriteRequest, origin: RowOrigin) {
  import SchemaPlan._

  checkShape(request.schema, "The DataFrame")

  private val option = FeatureTypes.checkKnown(request.options.features)
  private val declared = option.names.toSet ++ request.schema.filter(FeatureTypes.isDeclared).map(_.name)
  private val lineage = origin.query.map(Lineage.of(_, isCastToTable = origin.table.nonEmpty))
  private val toldLosses = mutable.Set.empty[String]
  private val sources = new FeatureSources(request.schema, lineage, option)

  /** The encoding for a dataset that sets no schema: the option's features, then the columns' own. */
  val unbound: DatasetEncoding =
    encodingOf(request.options.fileFormat.getOrElse(FileFormat.Parquet), sources.features())

  /** As `unbound`, for files that join others of the same features: no column may lose its feature. */
  lazy val strict: DatasetEncoding =
    encodingOf(unbound.format, unbound.features, unbound.features.names.toSet, declared)

  /** The encoding for this dataset. Warns of each feature that it loses. */
  def bound(state: DatasetState): DatasetEncoding = {
    val encoding = state.boundFeatures match {
      case Some(existing) => agreeingWith(existing, state)
      case None =>
        ownRows(state) match {
          case Some(replaced) => encodingOf(state.format, sources.features(replaced))
          case None => if (state.format == unbound.format) unbound else encodingOf(state.format, unbound.features)
        }
    }
    // Spark's cast drops the quotes of a string, so the text "12" would be stored as the number 12.
    for (column <- lineage.toSeq.flatMap(_.variantsCastToText) if encoding.features.get(column).exists(holdsJson))
      throw ValueErrors.variantCastToText(column)
    for (loss <- sources.losses(encoding.features) ++ roundedFloats(encoding) if toldLosses.add(loss))
      Notices.tell(loss)
    encoding
  }

  private def encodingOf(format: FileFormat, features: Features): DatasetEncoding =
    verified(encodingOf(format, features, declared, declared))(ValueErrors.typeDoesNotFitFeature)

  private def encodingOf(
      format: FileFormat,
      features: Features,
      binding: Set[String],
      cast: Set[String]
  ): DatasetEncoding = {
    if (format == FileFormat.JsonLines)
      for (name <- request.options.parquetOption) throw JsonLinesErrors.parquetOption(name)
    newEncoding(format, request.schema, features, binding, cast, request.options)
  }

  /** The features that the split was read with, if it is rewritten from its own rows. */
  private def ownRows(state: DatasetState): Option[Features] =
    origin.rowInputs
      .find(input => request.overwrites && ReadHistory.of(input).exists(_.overlaps(state)))
      .map(input => FeatureTypes.featuresOf(input.reader.schema))

  /** With the features of the files that stay. */
  private def agreeingWith(existing: Features, state: DatasetState): DatasetEncoding = {
    def refusal(cause: String): Exception =
      if (state.binding.exists(state.own.contains)) ValueErrors.rowsDoNotFitSplit(state.label, cause)
      else ValueErrors.rowsDoNotFitConfig(state.label, state.binding.map(_.label), cause)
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
    // JSON has no times. Those of such files are strings that look like times, and new ones may be given as strings too.
    val spelt = request.schema.filter { column =>
      state.format == FileFormat.JsonLines && !column.dataType.isInstanceOf[NumericType] &&
      features.get(column.name).contains(Value("timestamp[s]"))
    }
    verified(encodingOf(state.format, features, existing.names.toSet, declared ++ spelt.map(_.name)))(refusal)
  }
}

private[write] object SchemaPlan {

  def newEncoding(
      format: FileFormat,
      schema: StructType,
      features: Features,
      binding: Set[String],
      cast: Set[String],
      options: WriteOptions
  ): DatasetEncoding =
    format match {
      case FileFormat.Parquet => ParquetEncoding(schema, features, binding, cast, options.parquet)
      case FileFormat.JsonLines => JsonLinesEncoding(schema, features, binding, cast)
    }

  /** The features of files that tasks have written. Fails if another write has since bound the split to other features. */
  def featuresToPublish(state: DatasetState, format: FileFormat, written: Features): Features = {
    if (state.format != format || state.boundFeatures.exists(!agree(_, written)))
      throw WriteErrors.schemaChanged(state.label)
    state.boundFeatures.getOrElse(written)
  }

  /** Whether files of the second can share a config with those of the first. The order of fields does not matter. */
  def agree(first: Features, second: Features): Boolean =
    first.names.toSet == second.names.toSet && first.fields.forall { case (name, feature) =>
      !isKnown(feature) || second.get(name).map(FeatureJson.write).contains(FeatureJson.write(feature))
    }

  private def isKnown(feature: Feature): Boolean = FeatureTypes.unknownIn(feature).isEmpty

  private def roundedFloats(encoding: DatasetEncoding): Option[String] =
    if (encoding.format == FileFormat.JsonLines && holdsJson(encoding.features) && holdsFloats(encoding.features))
      Some(
        "The files hold every digit of their floats, but `datasets` rounds floats to 10 decimal places when it loads " +
          "JSON Lines that have a Json column. Write Parquet if it must keep more."
      )
    else None

  private def holdsFloats(feature: Feature): Boolean = FeatureTypes.plain(feature) match {
    case Features(fields) => fields.exists { case (_, field) => holdsFloats(field) }
    case list: ListOf => holdsFloats(list.element)
    case Value(_: DType.Floating) => true
    case _ => false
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

  private def verified(encoding: DatasetEncoding)(refusal: String => Exception): DatasetEncoding =
    try {
      encoding.verify()
      encoding
    } catch { case mismatch: TypeMismatch => throw refusal(mismatch.getMessage) }

  /** Fails if no file can store this type. */
  def checkShape(dataType: DataType, owner: String): Unit = dataType match {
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
