package io.github.sparkhf.compat

import scala.util.control.NonFatal

import org.apache.spark.SparkConf
import org.apache.spark.SparkException
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.slf4j.LoggerFactory

/**
 * Gives our scans the keys of a small table that they are joined to. It adds the run-time filter that Spark itself adds
 * only for partition columns, and only if the small side has a filter. Spark then takes the keys from the join's own
 * broadcast. Where there is none, it evaluates the small side again, which we allow only if that is cheap and gives the
 * same rows.
 */
private final class JoinPruning extends Rule[LogicalPlan] {
  import JoinPruning._

  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case subquery: Subquery if subquery.correlated => plan
    case _ if !ScanOfFiles.isIn(plan) || !SparkSession.active.conf.get(EnabledKey).trim.toBoolean => plan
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
      val leftSide = Side(left, leftKeys, hint.leftHint)
      val rightSide = Side(right, rightKeys, hint.rightHint)
      def rejoined(sides: (Side, Side)) =
        Join(sides._1.plan, sides._2.plan, joinType, join.condition, JoinHint(sides._1.hint, sides._2.hint))

      // A side may lose its rows without a match only if the join would not give them.
      val byRight = joinType match {
        case Inner | Cross | LeftSemi => prune(leftSide, rightSide, canBroadcast = true)
        case RightOuter => prune(leftSide, rightSide, canBroadcast = false)
        case _ => None
      }
      def byLeft = joinType match {
        case Inner | Cross => prune(rightSide, leftSide, canBroadcast = true)
        case LeftOuter | LeftSemi | LeftAnti | _: ExistenceJoin => prune(rightSide, leftSide, canBroadcast = false)
        case _ => None
      }
      byRight.orElse(byLeft.map(_.swap)).fold(join)(rejoined)
    case _ => join
  }

  /** Both sides as they should be, if the small one can filter a scan of the large one. */
  private def prune(large: Side, other: Side, canBroadcast: Boolean): Option[(Side, Side)] = {
    val isHinted = canBroadcast && other.hint.exists(_.strategy.contains(BROADCAST)) && large.hint.isEmpty
    // This may run a job, so it waits until a key has led to a scan.
    lazy val small =
      if (isHinted && !large.keys.exists(_.isInstanceOf[Cast])) other
      else other.copy(plan = SmallTables.withLocalRows(other.plan))
    lazy val isRepeatable = SmallTables.isRepeatable(small.plan)
    lazy val willBroadcast = canBroadcast && small.hint.isEmpty && large.hint.isEmpty &&
      small.bytes <= broadcastLimit && small.bytes < large.bytes

    def isWorthIt(scan: LogicalPlan): Boolean =
      if (small.bytes > TinyBytes) small.bytes * MinRatio <= scan.stats.sizeInBytes
      else small.bytes < large.bytes || !ScanOfFiles.isIn(small.plan)

    def filterOf(index: Int)(scan: LogicalPlan, column: Expression): Option[Expression] =
      if (!isHinted && !isWorthIt(scan)) None
      else if (column.dataType != small.keys(index).dataType)
        if (isRepeatable) Some(KeyFilters.narrowed(column, small.plan, small.keys(index))) else None
      else if (isRepeatable || isHinted || willBroadcast)
        Some(KeyFilters.of(column, small.plan, small.keys, index, onlyInBroadcast = !isRepeatable))
      else None

    val filtered =
      if (!SmallTables.isSelfContained(other.plan)) large.plan
      else large.keys.indices.foldLeft(large.plan)((plan, at) => KeyFilters.push(plan, large.keys(at), filterOf(at)))
    if (filtered eq large.plan) None
    else if (isRepeatable || isHinted) Some(large.copy(plan = filtered) -> small)
    // Adaptive execution must not turn the join around, or the keys and the join would each evaluate the small side.
    else Some(large.copy(plan = filtered) -> small.copy(hint = Some(HintInfo(Some(BROADCAST)))))
  }

  private def broadcastLimit: Long = {
    val text = SparkSession.active.conf.get(BroadcastKey).trim
    if (text.startsWith("-")) -1L else new SparkConf(false).set(BroadcastKey, text).getSizeAsBytes(BroadcastKey)
  }
}

private object JoinPruning {
  private val EnabledKey = "spark.sql.optimizer.dynamicPartitionPruning.enabled"
  private val BroadcastKey = "spark.sql.autoBroadcastJoinThreshold"

  /** The keys of a larger side take the driver some time, so the scan must be many times its size. */
  private val TinyBytes = 64L << 10
  private val MinRatio = 20

  private final case class Side(plan: LogicalPlan, keys: Seq[Expression], hint: Option[HintInfo]) {
    def bytes: BigInt = plan.stats.sizeInBytes
  }
}
