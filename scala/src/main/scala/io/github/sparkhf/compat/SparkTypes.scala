package io.github.sparkhf.compat

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.types.TimestampType

/** Types that not every Spark has. */
object SparkTypes {

  /** A timestamp without a zone. Spark 3.3 has none that queries can use, so there it is a timestamp in UTC. */
  val timestampNtz: DataType =
    if (SPARK_VERSION.startsWith("3.3.")) TimestampType else DataType.fromJson("\"timestamp_ntz\"")
}
