package io.github.sparkhf.compat

import scala.util.control.NonFatal

import org.apache.spark.SparkException
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern
import org.slf4j.LoggerFactory

/**
 * Gives our scans the keys of a small table that they are joined to. It adds the run-time filter that Spark itself adds
 * only for partition columns, and only if the small side has a filter. Spark then takes the keys from the join's own
 * broadcast. Where there is none, it evaluates the small side again, which we allow only if that is cheap and gives the
 * same rows.
 */
private final class JoinPruning extends Rule[LogicalPlan] {

  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case subquery: Subquery if subquery.correlated => plan
    // Spark knows without a walk whether the plan has a join.
    case _ if !plan.containsPattern(TreePattern.JOIN) || !ScanOfFiles.isIn(plan) || !isEnabled => plan
    case _ =>
      plan.transformUp {
        case join: Join if !join.isStreaming && join.condition.exists(_.deterministic) =>
          try pruned(join)
          catch {
            // A job that failed or was cancelled ends the query.
            case failure @ (NonFatal(_) | _: LinkageError) if !failure.isInstanceOf[SparkException] =>
              LoggerFactory.getLogger(getClass).warn("A join cannot filter its scan, which will read more.", failure)
              join
          }
      }
  }

  private def pruned(join: Join): Join = join match {
    case ExtractEquiJoinKeys(joinType, leftKeys, rightKeys, _, _, left, right, hint) =>
      val leftSide = JoinSide(left, leftKeys, hint.leftHint)
      val rightSide = JoinSide(right, rightKeys, hint.rightHint)
      def rejoined(newLeft: JoinSide, newRight: JoinSide) =
        Join(newLeft.plan, newRight.plan, joinType, join.condition, JoinHint(newLeft.hint, newRight.hint))
      def pruneLeft(canBroadcast: Boolean) =
        new SidePruning(leftSide, rightSide, canBroadcast).result.map(sides => rejoined(sides.large, sides.small))
      def pruneRight(canBroadcast: Boolean) =
        new SidePruning(rightSide, leftSide, canBroadcast).result.map(sides => rejoined(sides.small, sides.large))

      // A side may lose its rows without a match only if the join would not give them.
      val changed = joinType match {
        case Inner | Cross => pruneLeft(canBroadcast = true).orElse(pruneRight(canBroadcast = true))
        case LeftSemi => pruneLeft(canBroadcast = true).orElse(pruneRight(canBroadcast = false))
        case RightOuter => pruneLeft(canBroadcast = false)
        case LeftOuter | LeftAnti | _: ExistenceJoin => pruneRight(canBroadcast = false)
        case _ => None
      }
      changed.getOrElse(join)
    case _ => join
  }

  private def isEnabled: Boolean =
    SparkSession.active.conf.get("spark.sql.optimizer.dynamicPartitionPruning.enabled").trim.toBoolean
}
