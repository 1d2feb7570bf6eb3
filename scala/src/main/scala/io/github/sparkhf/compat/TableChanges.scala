package io.github.sparkhf.compat

import org.apache.spark.sql.connector.catalog.TableCapability
import org.apache.spark.sql.connector.catalog.TableChange.AddColumn

object TableChanges {

  /** Without it, Spark 4.1 and later drop the new columns of a statement WITH SCHEMA EVOLUTION in silence. */
  val evolution: Option[TableCapability] = TableCapability.values.find(_.name == "AUTOMATIC_SCHEMA_EVOLUTION")

  /** Whether the analyzer asks for this thread's change. It does so for EXPLAIN too, and tells a catalog nothing. */
  def areForEvolution: Boolean =
    Thread.currentThread.getStackTrace.exists(
      _.getClassName.matches("org.apache.spark.*\\.Resolve\\w*SchemaEvolution.*")
    )

  /** Spark 3.3 has no default values. */
  def hasDefault(column: AddColumn): Boolean =
    column.getClass.getMethods.exists(method => method.getName == "defaultValue" && method.invoke(column) != null)
}
