package io.github.sparkhf.common

import java.nio.file.Files
import java.nio.file.Paths

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession

object Hadoop {

  /** The cluster's Hadoop settings, under those of the session. */
  def conf(spark: SparkSession): Configuration = {
    val conf = new Configuration(spark.sparkContext.hadoopConfiguration)
    for ((key, value) <- spark.conf.getAll if key.startsWith("fs.")) conf.set(key, value)
    conf
  }

  /** When a file on a local disk last changed. Unlike its modification time, no copy or archive can set this. */
  def changeTime(file: Path): Option[String] =
    Some(file.toUri)
      .filter(_.getScheme == "file")
      .map(uri => Files.getAttribute(Paths.get(uri.getPath), "unix:ctime").toString)
}
