package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.connector.catalog.TableCapability
import org.apache.spark.sql.connector.catalog.TableChange.AddColumn

object TableChanges {
  private val EvolvingMerge = """(?i)\bMERGE\s+WITH\s+SCHEMA\s+EVOLUTION\s+INTO\b""".r

  /** Without it, Spark 4.1 and later drop the new columns of a statement WITH SCHEMA EVOLUTION in silence. */
  val evolution: Option[TableCapability] = TableCapability.values.find(_.name == "AUTOMATIC_SCHEMA_EVOLUTION")

  /** Whether the analyzer asks for this thread's change. It does so for EXPLAIN too, and tells a catalog nothing. */
  def areForEvolution: Boolean =
    Thread.currentThread.getStackTrace.exists(
      _.getClassName.matches("org.apache.spark.*\\.Resolve\\w*SchemaEvolution.*")
    )

  /** Spark 4.0 takes the clause and then ignores it. Only the statement's text still shows it. */
  def ignoresEvolutionIn(statement: LogicalPlan): Boolean =
    evolution.isEmpty && statement.origin.sqlText.exists(EvolvingMerge.findFirstIn(_).isDefined)

  /** Spark 4.0 also ignores `withSchemaEvolution` of `mergeInto`, which has no text to show it. */
  def hidesEvolutionIn(statement: LogicalPlan): Boolean =
    evolution.isEmpty && org.apache.spark.SPARK_VERSION.startsWith("4.") && statement.origin.sqlText.isEmpty

  /** Spark 3.3 has no default values. */
  def hasDefault(column: AddColumn): Boolean =
    column.getClass.getMethods.exists(method => method.getName == "defaultValue" && method.invoke(column) != null)
}
