package io.github.sparkhf.compat

import scala.annotation.nowarn

import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect
import org.apache.spark.sql.catalyst.plans.logical.TableSpec
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.connector.catalog.StagingTableCatalog
import org.apache.spark.sql.connector.catalog.SupportsWrite
import org.apache.spark.sql.connector.write.LogicalWriteInfo
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.errors.HuggingFaceException

/**
 * Spark builds the write of `CREATE TABLE ... AS SELECT` only when it runs, so EXPLAIN would not say which way it takes.
 * Under EXPLAIN this builds it, which changes nothing, and shows it among the statement's options.
 */
private final class ExplainedCreation extends Rule[LogicalPlan] {
  private val Key = "write"

  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case create: CreateTableAsSelect => explained(create, create.name, create.writeOptions)
    case replace: ReplaceTableAsSelect => explained(replace, replace.name, replace.writeOptions)
    case _ => plan
  }

  private def explained(plan: LogicalPlan with V2CreateTablePlan, name: LogicalPlan, options: Map[String, String]) =
    name.productIterator.collectFirst { case catalog: StagingTableCatalog if isOurs(catalog) => catalog } match {
      case Some(catalog) if !options.contains(Key) && WriteQuery.isExplained =>
        val description =
          try describe(plan, catalog)
          catch { case refusal: HuggingFaceException => refusal.getMessage }
        Plans.withArgument(plan, options, options + (Key -> description))
      case _ => plan
    }

  private def isOurs(catalog: StagingTableCatalog): Boolean = catalog.getClass.getName.startsWith("io.github.sparkhf.")

  // Spark 3.3 has only the deprecated calls.
  @nowarn("cat=deprecation")
  private def describe(plan: LogicalPlan with V2CreateTablePlan, catalog: StagingTableCatalog): String = {
    val clauses = new java.util.HashMap[String, String]()
    for (spec <- plan.productIterator.collect { case spec: TableSpec => spec })
      for ((key, value) <- spec.properties ++ spec.options) clauses.put(key, value)
    val (columns, partitioning) = (plan.tableSchema, plan.partitioning.toArray)
    val staged =
      if (plan.isInstanceOf[CreateTableAsSelect]) catalog.stageCreate(plan.tableName, columns, partitioning, clauses)
      else catalog.stageCreateOrReplace(plan.tableName, columns, partitioning, clauses)
    val info = new LogicalWriteInfo {
      override def queryId(): String = ""

      override def schema(): StructType = columns

      override def options(): CaseInsensitiveStringMap = CaseInsensitiveStringMap.empty()
    }
    staged.asInstanceOf[SupportsWrite].newWriteBuilder(info).build().description()
  }
}
