package io.github.sparkhf.compat

import org.apache.spark.sql.connector.catalog.TableChange.AddColumn

object TableChanges {

  /** Spark 3.3 has no default values. */
  def hasDefault(column: AddColumn): Boolean =
    column.getClass.getMethods.exists(method => method.getName == "defaultValue" && method.invoke(column) != null)
}
