package io.github.sparkhf.types

import scala.util.Try

import org.apache.spark.sql.types._

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.Variants
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureJson.MetadataKey

/** Features as Spark types, and as the column metadata in which they travel from a read to a write. */
object FeatureTypes {
  val MediaType: StructType = new StructType().add("bytes", BinaryType).add("path", StringType)

  /** Marks a feature that the user set. A write casts the column to it, and fails where a value does not fit. */
  private val DeclaredKey = "huggingface.declared"

  /** The feature as a value, list or struct. One that `datasets` lacks is the null type, which files then complete. */
  def plain(feature: Feature): Feature = feature match {
    case _: ClassLabel => Value(DType.Whole(64))
    case Tensor(sizes, element) => sizes.foldRight[Feature](element)((size, inner) => ListOf(inner, size))
    case media: Named if media.isMedia => featuresOf(MediaType)
    case json: Named if json.isJson => Value(DType.Text())
    case Named("Translation", parameters) =>
      Features(parameters.path("languages").items.map(_.asText).sorted.map(_ -> Value(DType.Text())))
    case translation: Named if translation.isTranslation =>
      Features(Seq("language", "translation").map(_ -> ListOf(Value(DType.Text()))))
    case _: Named => Value(DType.Null)
    case _ => feature
  }

  /** How the feature is stored, if as a scalar. */
  def dtypeOf(feature: Feature): Option[DType] = PartialFunction.condOpt(plain(feature)) { case Value(dtype) => dtype }

  def isJson(feature: Feature): Boolean = PartialFunction.cond(feature) { case named: Named => named.isJson }

  /** At any depth. */
  def holdsJson(feature: Feature): Boolean = feature match {
    case Features(fields) => fields.exists { case (_, field) => holdsJson(field) }
    case list: ListOf => holdsJson(list.element)
    case _ => isJson(feature)
  }

  /** The type that the reader presents the feature as. */
  def sparkType(feature: Feature): DataType = feature match {
    case Value(dtype) => dtype.sparkType
    case list: ListOf => ArrayType(sparkType(list.element))
    case Features(fields) => StructType(fields.map { case (name, field) => StructField(name, sparkType(field)) })
    case _ => sparkType(plain(feature))
  }

  /** The name of a type within the feature that `datasets` lacks, such as LeRobot's `VideoFrame`. */
  def unknownIn(feature: Feature): Option[String] = feature match {
    case Value(DType.Unknown(name)) => Some(name)
    case list: ListOf => unknownIn(list.element)
    case Features(fields) => fields.flatMap(field => unknownIn(field._2)).headOption
    case Tensor(_, element) => unknownIn(element)
    case named: Named if !named.isMedia && !named.isJson && !named.isTranslation => Some(named.kind)
    case _ => None
  }

  /** For features that the user gives, in which an unknown name is a typo. */
  def checkKnown(features: Features): Features = unknownIn(features) match {
    case Some(name) => throw ValueErrors.unknownFeature(name)
    case None => features
  }

  /** The columns that the features describe, with their metadata. */
  def schemaOf(features: Features): StructType = annotate(sparkType(features).asInstanceOf[StructType], features)

  /**
   * Whether a column of this type holds the feature's values as they are. Nullability and the order of fields do not
   * matter, and media may have further fields.
   *
   * @param allowsNames
   *   whether a label may also be its name
   */
  def fits(feature: Feature, dataType: DataType, allowsNames: Boolean = false): Boolean = (feature, dataType) match {
    case (_: ClassLabel, _: StringType) => allowsNames
    case (list: ListOf, ArrayType(element, _)) => fits(list.element, element, allowsNames)
    case (Features(fields), struct: StructType) =>
      val types = struct.map(field => field.name -> field.dataType).toMap
      fields.size == struct.size &&
      fields.forall { case (name, field) => types.get(name).exists(fits(field, _, allowsNames)) }
    case (media: Named, struct: StructType) if media.isMedia =>
      MediaType.forall(part => struct.exists(field => field.name == part.name && field.dataType == part.dataType))
    case _ if unknownIn(feature).nonEmpty => false
    case (_: Named | _: ClassLabel, _) => fits(plain(feature), dataType, allowsNames)
    case _ => sparkType(feature) == dataType
  }

  /** Puts each feature that fits its field, and says more than the field's type, in the field's metadata. */
  def annotate(schema: StructType, features: Features): StructType = StructType(schema.map { field =>
    features.get(field.name) match {
      case None => field
      case Some(feature) =>
        val metadata = new MetadataBuilder().withMetadata(field.metadata).remove(MetadataKey).remove(DeclaredKey)
        if (saysMore(feature) && fits(feature, field.dataType))
          metadata.putString(MetadataKey, FeatureJson.write(feature).toString)
        field.copy(dataType = annotateWithin(field.dataType, feature), metadata = metadata.build())
    }
  })

  /** The columns that the features name, each with its feature as one that the user set. Fails if it cannot fit. */
  def declare(schema: StructType, features: Features): StructType = {
    for (name <- features.names if !schema.names.contains(name))
      throw ValueErrors.featureOfNoColumn(name, schema.names.toSeq)
    val named = StructType(schema.filter(field => features.get(field.name).nonEmpty))
    ValuePlanner.declaredColumns(named, features)
    StructType(named.map { field =>
      val json = FeatureJson.write(features.get(field.name).get).toString
      val metadata = new MetadataBuilder().withMetadata(field.metadata).putString(MetadataKey, json)
      field.copy(metadata = metadata.putBoolean(DeclaredKey, true).build())
    })
  }

  def isDeclared(field: StructField): Boolean = field.metadata.contains(DeclaredKey)

  /** The feature in the field's metadata, if the user set it or it still fits. */
  def featureOf(field: StructField): Option[Feature] =
    if (!field.metadata.contains(MetadataKey)) None
    else {
      val noted = Try(FeatureJson.read(Json.parse(field.metadata.getString(MetadataKey)))).toOption
      if (isDeclared(field)) noted else noted.filter(fits(_, field.dataType, allowsNames = true))
    }

  /** The features of a DataFrame: from the metadata where it still fits, else from the type. */
  def featuresOf(schema: StructType): Features =
    Features(schema.map(field => field.name -> featureOf(field).getOrElse(ofType(field.dataType, field.name))))

  /** The feature that says no more than the type. A map is a list of `{key, value}`, and a variant is `Json`. */
  def ofType(dataType: DataType, column: String = ""): Feature = dataType match {
    case struct: StructType => featuresOf(struct)
    case ArrayType(element, _) => ListOf(ofType(element, column))
    case MapType(key, item, _) => ListOf(Features(Seq("key" -> ofType(key, column), "value" -> ofType(item, column))))
    case custom: UserDefinedType[_] => ofType(custom.sqlType, column)
    case _ if Variants.isVariant(dataType) => Named("Json")
    case _ => Value(DType.of(dataType).getOrElse(throw ValueErrors.unsupportedType(column, dataType.simpleString)))
  }

  /** Whether the feature has to be noted on its field. The fields of a struct have notes of their own. */
  def saysMore(feature: Feature): Boolean = feature match {
    case Value(dtype) => !DType.of(dtype.sparkType).contains(dtype)
    case ListOf(element, length, large) => length.isDefined || large || saysMore(element)
    case _: Features => false
    case _ => true
  }

  private def annotateWithin(dataType: DataType, feature: Feature): DataType = (dataType, feature) match {
    case (struct: StructType, fields: Features) => annotate(struct, fields)
    case (array: ArrayType, list: ListOf) => array.copy(elementType = annotateWithin(array.elementType, list.element))
    case _ => dataType
  }
}
