package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.expressions.NamedExpression
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.FileRelation

/**
 * Makes `Dataset.inputFiles` work. It asks no connector, but it does ask any node of the optimized plan that is a
 * `FileRelation`. So each scan gets such a node above it: a projection that changes nothing, and that the planner
 * drops.
 */
private final class InputFiles extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case _: Command | _: Subquery => plan
    case _ if plan.isStreaming || !ScanOfFiles.isIn(plan) => plan
    case _ => mark(plan)
  }

  private def mark(plan: LogicalPlan): LogicalPlan = plan match {
    case _: ProjectOfFiles => plan
    case ScanOfFiles(_) => new ProjectOfFiles(plan.output, plan)
    case _ => plan.mapChildren(mark)
  }
}

/** Spark copies a node through its constructor, which must therefore be that of `Project`. */
final class ProjectOfFiles(columns: Seq[NamedExpression], below: LogicalPlan)
    extends Project(columns, below)
    with FileRelation {

  override def inputFiles: Array[String] =
    child.collectLeaves().flatMap(ScanOfFiles.unapply).flatMap(_.inputFiles).toArray

  override def nodeName: String = "Project"

  // Spark's estimate for a projection would lose the number of rows.
  override def stats: Statistics = child.stats
}
