package io.github.sparkhf.compat

import org.apache.spark.sql.sources.CreatableRelationProvider
import org.apache.spark.sql.types.DataType

/** A provider that judges column types itself. Spark 4 would refuse intervals before it is asked. */
trait WritesAnyType extends RefusesSpark3 with CreatableRelationProvider {
  override def supportsDataType(dataType: DataType): Boolean = true
}

/** Runs before the initialiser of `CreatableRelationProvider`, which Spark 3 lacks, to give a message instead. */
trait RefusesSpark3 {
  if (org.apache.spark.SPARK_VERSION.startsWith("3.")) SupportedVersions.check()
}
