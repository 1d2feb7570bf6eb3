package io.github.sparkhf.maintenance

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.options.Options

/**
 * The Python and Scala functions ask for a restore or a compaction with a write of no rows that has this option. Spark
 * Connect runs a write just once and can cancel it, and its token is kept out of Spark's records.
 */
object Maintenance {
  val OptionName: String = "maintenance"

  def isAskedFor(values: Map[String, String]): Boolean = values.contains(OptionName)

  def run(spark: SparkSession, values: Map[String, String]): Unit =
    Options(values).oneOf(OptionName, Seq("restore", "compact")) match {
      case Some("restore") => Restore.run(values - OptionName)
      case _ => Compaction.run(spark, values - OptionName)
    }
}
