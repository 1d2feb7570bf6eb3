package io.github.sparkhf.compat

import java.util.Collections
import java.util.WeakHashMap

import org.apache.spark.NarrowDependency
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.LogicalRDD
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.types.StructType

/** What [[JoinPruning]] may do with the small side of a join. */
private object SmallTables {
  private val MaxRepeatedBytes = 10L << 20
  private val MaxRereadBytes = 128L << 20
  private val MaxLocalBytes = 8L << 20
  private val MaxLocalPartitions = 1024

  private val Plain = Set("Project", "Filter", "Union", "Aggregate", "Generate", "Sort", "Repartition") ++
    Set("RepartitionByExpression", "LocalRelation", "Range", "OneRowRelation")
  private val InAnyOrder = Set("Count", "Min", "Max")
  private val UsersCode = "Invoke|.*(UDF|UDTF|UserDefined|Reflect|Apply.*Function).*".r.pattern

  private val tooLarge = Collections.synchronizedMap(new WeakHashMap[RDD[_], Unit]())

  /** Whether a copy of the plan can stand in a filter, apart from the rest of the query. */
  def isSelfContained(plan: LogicalPlan): Boolean = !plan.exists { node =>
    node.isInstanceOf[CTERelationRef] ||
    node.expressions.exists(each => !each.deterministic || each.exists(_.isInstanceOf[SubqueryExpression]))
  }

  /** Whether each evaluation is cheap, and gives the same few rows. */
  def isRepeatable(plan: LogicalPlan): Boolean =
    !plan.exists(!isPlain(_)) && plan.stats.sizeInBytes <= MaxRepeatedBytes &&
      plan.collectLeaves().map(_.stats.sizeInBytes).sum <= MaxRereadBytes

  /**
   * The plan with the rows of its RDDs in their place, if they are few and it is then repeatable. PySpark makes an RDD
   * of a plain list. Spark takes that to be huge, and cannot know that it gives the same rows twice.
   */
  def withLocalRows(plan: LogicalPlan): LogicalPlan = {
    def qualifies(node: LogicalPlan): Boolean = node match {
      case leaf: LogicalRDD =>
        !tooLarge.containsKey(leaf.rdd) && isAtHand(leaf.rdd) && leaf.rdd.getNumPartitions <= MaxLocalPartitions
      case _ => isPlain(node)
    }
    if (plan.exists(!qualifies(_))) plan
    else plan.transformUp { case leaf: LogicalRDD => collected(leaf).getOrElse(leaf) }
  }

  private def isPlain(node: LogicalPlan): Boolean = node match {
    case ScanOfFiles(_) => true
    case files: LogicalRelation => files.relation.isInstanceOf[HadoopFsRelation]
    case _ =>
      // An aggregate may depend on the order of the rows, and a user's function on anything.
      Plain(node.nodeName) && !node.expressions.exists(_.exists { part =>
        part.isInstanceOf[AggregateFunction] && !InAnyOrder(part.nodeName) || UsersCode.matcher(part.nodeName).matches
      })
  }

  /** Whether it stems from the driver's own data or from a checkpoint, with no shuffle on the way. */
  private def isAtHand(rdd: RDD[_]): Boolean =
    if (rdd.isCheckpointed) true
    else if (rdd.dependencies.isEmpty) rdd.getClass.getSimpleName == "ParallelCollectionRDD"
    else rdd.dependencies.forall(parent => parent.isInstanceOf[NarrowDependency[_]] && isAtHand(parent.rdd))

  private def collected(leaf: LogicalRDD): Option[LogicalPlan] = {
    val (schema, share) = (leaf.schema, MaxLocalBytes / math.max(1, leaf.rdd.getNumPartitions))
    val parts = leaf.rdd.mapPartitions(rows => Iterator.single(allWithin(rows, schema, share))).collect()
    if (parts.forall(_.nonEmpty)) Some(LocalRelation(leaf.output, parts.toVector.flatMap(_.get)))
    else {
      tooLarge.put(leaf.rdd, ())
      None
    }
  }

  /** Runs in a task, and stops as soon as the rows prove too many. */
  private def allWithin(rows: Iterator[InternalRow], schema: StructType, maxBytes: Long): Option[Array[InternalRow]] = {
    val pack = Rows.picking(schema, schema.indices)
    val kept = Array.newBuilder[InternalRow]
    var bytes = 0L
    while (bytes <= maxBytes && rows.hasNext) {
      val row = pack(rows.next()).asInstanceOf[UnsafeRow].copy()
      bytes += 16L + row.getSizeInBytes
      kept += row
    }
    if (bytes <= maxBytes) Some(kept.result()) else None
  }
}
