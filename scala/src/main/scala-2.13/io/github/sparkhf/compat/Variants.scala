package io.github.sparkhf.compat

import java.time.ZoneOffset

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.types.VariantType
import org.apache.spark.types.variant.Variant
import org.apache.spark.types.variant.VariantBuilder
import org.apache.spark.unsafe.types.VariantVal

/** Spark 4's type for JSON values. */
object Variants {
  def isVariant(dataType: DataType): Boolean = dataType.isInstanceOf[VariantType]

  /** The two byte strings of a variant: its value and its metadata. Throws if the text is not JSON. */
  def encode(json: String): (Array[Byte], Array[Byte]) = {
    val variant = VariantBuilder.parseJson(json, false)
    (variant.getValue, variant.getMetadata)
  }

  /** The variant as a row holds it. */
  def parse(json: String): Any = {
    val (value, metadata) = encode(json)
    new VariantVal(value, metadata)
  }

  def toJson(from: SpecializedGetters, ordinal: Int): String = {
    val stored = from.getVariant(ordinal)
    new Variant(stored.getValue, stored.getMetadata).toJson(ZoneOffset.UTC)
  }
}
