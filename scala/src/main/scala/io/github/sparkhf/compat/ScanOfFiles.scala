package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.connector.read.Scan
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

/** One of the connector's scans, as optimizer rules see it. */
trait ScanOfFiles extends Scan {

  /** The address of each file, whatever the query's filters. */
  def inputFiles: Seq[String]
}

private object ScanOfFiles {
  def isIn(plan: LogicalPlan): Boolean = plan.exists(unapply(_).nonEmpty)

  def unapply(plan: LogicalPlan): Option[ScanOfFiles] = plan match {
    case relation: DataSourceV2ScanRelation if relation.scan.isInstanceOf[ScanOfFiles] =>
      Some(relation.scan.asInstanceOf[ScanOfFiles])
    case _ => None
  }
}
