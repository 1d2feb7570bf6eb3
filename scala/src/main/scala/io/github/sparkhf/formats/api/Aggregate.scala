package io.github.sparkhf.formats.api

import org.apache.spark.sql.types.LongType
import org.apache.spark.sql.types.StructField

/** An aggregate over all rows, whose results for the parts of a dataset Spark can combine. */
sealed abstract class Aggregate(val input: Option[StructField]) extends Product with Serializable {
  def output: StructField
}

object Aggregate {

  /** The rows, or those in which the column is not null. */
  final case class Count(column: Option[StructField]) extends Aggregate(column) {
    override def output: StructField = StructField(s"count(${column.fold("*")(_.name)})", LongType)
  }

  final case class Extreme(column: StructField, isMax: Boolean) extends Aggregate(Some(column)) {
    override def output: StructField = StructField(s"${if (isMax) "max" else "min"}(${column.name})", column.dataType)
  }
}
