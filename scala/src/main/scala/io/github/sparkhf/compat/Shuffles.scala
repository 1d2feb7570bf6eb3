package io.github.sparkhf.compat

import scala.util.hashing.MurmurHash3

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.api.java.UDF1
import org.apache.spark.sql.functions
import org.apache.spark.sql.types.IntegerType

object Shuffles {
  private val SparkSeed = 42

  /** Deals the keys to the partitions in turn, where hashing them would fill some partitions and leave others empty. */
  def dealt(rows: DataFrame, column: String, keys: Seq[String], partitions: Int): DataFrame = {
    val numbers = numbersHashingTo(partitions)
    val numberOf = keys.zipWithIndex.map { case (key, index) => key -> numbers(index % partitions) }.toMap
    rows.repartition(partitions, functions.udf(new Lookup(numberOf), IntegerType).apply(functions.col(column)))
  }

  /** For each partition, a number that Spark sends there. */
  private def numbersHashingTo(partitions: Int): Array[Int] = {
    val numbers = Array.fill(partitions)(-1)
    var missing = partitions
    var number = 0
    while (missing > 0) {
      val hash = MurmurHash3.finalizeHash(MurmurHash3.mix(SparkSeed, number), Integer.BYTES)
      val partition = Math.floorMod(hash, partitions)
      if (numbers(partition) < 0) {
        numbers(partition) = number
        missing -= 1
      }
      number += 1
    }
    numbers
  }

  private final class Lookup(numberOf: Map[String, Int]) extends UDF1[String, Integer] {
    override def call(key: String): Integer = Int.box(numberOf.getOrElse(key, 0))
  }
}
