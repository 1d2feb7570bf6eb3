package io.github.sparkhf.compat

import org.apache.spark.SparkConf
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Cast
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST
import org.apache.spark.sql.catalyst.plans.logical.HintInfo
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

private final case class JoinSide(plan: LogicalPlan, keys: Seq[Expression], hint: Option[HintInfo]) {
  def bytes: BigInt = plan.stats.sizeInBytes
}

private final case class PrunedSides(large: JoinSide, small: JoinSide)

/**
 * One attempt of [[JoinPruning]]: to filter the scans of the side `large` by the keys of the other.
 *
 * @param canBroadcast
 *   whether Spark can broadcast the other side in this type of join
 */
private final class SidePruning(large: JoinSide, other: JoinSide, canBroadcast: Boolean) {
  import SidePruning._

  private val hasBroadcastHint = canBroadcast && other.hint.exists(_.strategy.contains(BROADCAST)) && large.hint.isEmpty

  /** The other side, with its rows at hand if it needs that to be repeatable. Lazy, since this may run a job. */
  private lazy val small: JoinSide =
    if (hasBroadcastHint && !large.keys.exists(_.isInstanceOf[Cast])) other
    else other.copy(plan = SmallTables.withLocalRows(other.plan))

  private lazy val isRepeatable = SmallTables.isRepeatable(small.plan)

  private lazy val isBroadcastForItsSize =
    canBroadcast && small.hint.isEmpty && large.hint.isEmpty && small.bytes <= broadcastLimit && small.bytes < large.bytes

  /** Nothing if no scan can be filtered. */
  def result: Option[PrunedSides] =
    if (!SmallTables.isSelfContained(other.plan)) None
    else {
      val filtered = large.keys.indices.foldLeft(large.plan) { (plan, keyIndex) =>
        KeyFilters.push(plan, large.keys(keyIndex), filterOf(keyIndex))
      }
      if (filtered eq large.plan) None else Some(PrunedSides(large.copy(plan = filtered), smallForJoin))
    }

  /** The filter for a scan, whose column holds the large side's key of this index. */
  private def filterOf(keyIndex: Int)(scan: LogicalPlan, column: Expression): Option[Expression] =
    if (!hasBroadcastHint && !isWorthFiltering(scan)) None
    else if (column.dataType != small.keys(keyIndex).dataType) {
      if (isRepeatable) Some(KeyFilters.narrowed(column, small.plan, small.keys(keyIndex))) else None
    } else if (isRepeatable || hasBroadcastHint || isBroadcastForItsSize)
      Some(KeyFilters.of(column, small.plan, small.keys, keyIndex, onlyInBroadcast = !isRepeatable))
    else None

  private def isWorthFiltering(scan: LogicalPlan): Boolean =
    if (small.bytes > TinyBytes) small.bytes * MinRatio <= scan.stats.sizeInBytes
    else small.bytes < large.bytes || !ScanOfFiles.isIn(small.plan)

  /** Without a hint, adaptive execution may turn the join around, and the small side would be evaluated twice. */
  private def smallForJoin: JoinSide =
    if (isRepeatable || hasBroadcastHint) small else small.copy(hint = Some(HintInfo(Some(BROADCAST))))
}

private object SidePruning {
  private val BroadcastKey = "spark.sql.autoBroadcastJoinThreshold"

  /** Collecting the keys of a side above this size takes time, so the scan must be `MinRatio` times as large. */
  private val TinyBytes = 64L << 10
  private val MinRatio = 20

  private def broadcastLimit: Long = {
    val text = SparkSession.active.conf.get(BroadcastKey).trim
    if (text.startsWith("-")) -1L else new SparkConf(false).set(BroadcastKey, text).getSizeAsBytes(BroadcastKey)
  }
}
