package io.github.sparkhf.types

import org.apache.spark.sql.types._

import io.github.sparkhf.types.Feature._

/** What the files of a write can say without a card. */
object StoredTypes {

  /** Whether `datasets` finds the features in the files of such rows alone. */
  def isSelfDescribing(features: Features, rows: StructType): Boolean =
    isSelfDescribing(features) && !hasWideMedia(rows)

  /** `datasets` ignores a feature that it would have to cast the column to. */
  private def isSelfDescribing(feature: Feature): Boolean = feature match {
    case Value(dtype) => !dtype.isInstanceOf[DType.Duration] && !FeatureTypes.saysMore(feature)
    case ListOf(element, length, large) => length.isEmpty && !large && isSelfDescribing(element)
    case Features(members) => members.forall(member => isSelfDescribing(member._2))
    case named: Named => named.isMedia || named.isTranslation
    case _: ClassLabel => true
  }

  /** Whether a struct in the type has the fields of media and more, so that only a card can say that it is media. */
  private def hasWideMedia(dataType: DataType): Boolean = dataType match {
    case struct: StructType =>
      struct.size > FeatureTypes.MediaType.size && FeatureTypes.MediaType.names.forall(struct.names.contains) ||
      struct.exists(field => hasWideMedia(field.dataType))
    case ArrayType(element, _) => hasWideMedia(element)
    case _ => false
  }
}
