package io.github.sparkhf.compat

import org.apache.spark.sql.SparkSession

/** The connector's rules for Spark's optimizer. None of them changes a plan that has none of our tables. */
object OptimizerRules {

  // Classes, since the static methods of an object would link to Spark's SQLConf.
  private val all = Seq(new ScanRule, new JoinPruning, new InputFiles, new EditRule, new ExplainedCreation)

  def install(session: SparkSession): Unit = session.experimental.synchronized {
    val rules = session.experimental.extraOptimizations
    if (!rules.contains(all.head)) session.experimental.extraOptimizations = rules ++ all
  }
}
