package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types.DataType

/** Spark 3 has no variant type, so nothing gets past `isVariant`. */
object Variants {
  def isVariant(dataType: DataType): Boolean = false

  def encode(json: String): (Array[Byte], Array[Byte]) = throw needsSpark4

  def parse(json: String): Any = throw needsSpark4

  def toJson(from: SpecializedGetters, ordinal: Int): String = throw needsSpark4

  private def needsSpark4 = new UnsupportedOperationException("The type variant needs Spark 4.")
}
