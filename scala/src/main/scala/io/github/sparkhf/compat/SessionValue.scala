package io.github.sparkhf.compat

import java.util.function.Supplier

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.SparkStrategy

/**
 * A value that each session has for itself. It rides on a planner strategy that plans nothing. Like a setting, that
 * passes to the clones that run the session's streams, and ends with the session. Unlike a setting, it is in no log,
 * and no other session can name it.
 *
 * @tparam A
 *   one of Java's own classes, since Spark Connect loads ours anew whenever a jar is added
 */
final class SessionValue[A](name: String) {
  private val label = s"spark-huggingface $name"

  def get(session: SparkSession): Option[A] =
    session.experimental.extraStrategies.find(_.toString == label).map(_.asInstanceOf[Supplier[A]].get)

  def set(session: SparkSession, value: A): Unit = session.experimental.synchronized {
    val others = session.experimental.extraStrategies.filter(_.toString != label)
    session.experimental.extraStrategies = others :+ new Holder(value)
  }

  def getOrSet(session: SparkSession)(initial: => A): A = session.experimental.synchronized {
    if (get(session).isEmpty) set(session, initial)
    get(session).get
  }

  private final class Holder(value: A) extends SparkStrategy with Supplier[A] {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = Nil

    override def get(): A = value

    override def toString: String = label
  }
}
