package io.github.sparkhf.compat

import org.apache.spark.sql.sources.CreatableRelationProvider
import org.apache.spark.sql.types.DataType

/** A provider that judges column types itself. Spark 4 would refuse intervals before it is asked. */
trait WritesAnyType extends CreatableRelationProvider {
  override def supportsDataType(dataType: DataType): Boolean = true
}
