package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.Filter
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.logical.Project
import org.apache.spark.sql.catalyst.plans.logical.Sample
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.connector.read.Scan
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

/** A scan that [[ScanRule]] tells what happens to its rows. */
trait NarrowableScan extends Scan {

  /** The scan, free to leave out rows that fail these terms. */
  def filtered(terms: Seq[SparkPredicate]): Scan

  /** The scan of exactly the rows whose random number lies between the bounds, if it can pick them. */
  def sampled(lower: Double, upper: Double, seed: Long): Option[Scan]
}

/**
 * Shows our scans the whole filter above them, and a sample above that. Spark's connector API offers only simple
 * comparisons, and before Spark 4 its internal one serves only its own file sources. Without the rule, queries only
 * fetch more.
 */
private final class ScanRule extends Rule[LogicalPlan] {
  private val RowByRow = Set("Project", "Filter", "BatchEvalPython", "ArrowEvalPython")

  // Run-time filters hold copies of parts of the plan, which must pick the same sample.
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries {
    case filter: Filter => filtered(filter, Nil).getOrElse(filter)
    case sample: Sample if !sample.withReplacement =>
      seedOf(sample).flatMap(sampled(sample.child, sample, _)).getOrElse(sample)
  }

  /** @param conditions those of the filters above, the nearest first */
  private def filtered(plan: LogicalPlan, conditions: List[Expression]): Option[LogicalPlan] = plan match {
    case filter: Filter => withChild(plan)(filtered(_, filter.condition :: conditions))
    case project: Project if project.projectList.forall(_.isInstanceOf[Attribute]) =>
      withChild(plan)(filtered(_, conditions))
    case _ =>
      withScan(plan)(scan => Some(scan.filtered(SparkPredicate.termsOf(conditions, plan.output, scan.readSchema()))))
  }

  private def sampled(plan: LogicalPlan, sample: Sample, seed: Long): Option[LogicalPlan] =
    if (RowByRow(plan.nodeName) && plan.expressions.forall(_.deterministic))
      withChild(plan)(sampled(_, sample, seed))
    else withScan(plan)(_.sampled(sample.lowerBound, sample.upperBound, seed))

  /** In later Spark versions, a sample need not have a seed. */
  private def seedOf(sample: Sample): Option[Long] = sample.getClass.getMethod("seed").invoke(sample) match {
    case optional: Option[_] => optional.map(_.asInstanceOf[Long])
    case seed => Some(seed.asInstanceOf[Long])
  }

  private def withChild(plan: LogicalPlan)(change: LogicalPlan => Option[LogicalPlan]): Option[LogicalPlan] =
    change(plan.children.head).map(child => plan.withNewChildren(Seq(child)))

  private def withScan(plan: LogicalPlan)(change: NarrowableScan => Option[Scan]): Option[LogicalPlan] = plan match {
    case relation: DataSourceV2ScanRelation if relation.scan.isInstanceOf[NarrowableScan] =>
      change(relation.scan.asInstanceOf[NarrowableScan]).map(Plans.withArgument(relation, relation.scan, _))
    case _ => None
  }
}
