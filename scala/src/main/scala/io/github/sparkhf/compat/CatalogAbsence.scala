package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException
import org.apache.spark.sql.connector.catalog.Identifier

/** The exceptions by which a catalog tells Spark that something is absent. */
object CatalogAbsence {
  def noSuchTable(table: Identifier): Exception = new NoSuchTableException(table)

  def noSuchNamespace(namespace: Array[String]): Exception = new NoSuchNamespaceException(namespace)
}
