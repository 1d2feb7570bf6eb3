package io.github.sparkhf

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.read.SplitListing

/** What the connector offers beside `format("huggingface")`. */
object HuggingFace {

  /**
   * A row for each split of each config: `config`, `split`, `format`, `files`, `bytes`, and `problem` if it cannot be
   * read.
   *
   * @param options
   *   as for reading: `token`, `revision`, `config`...
   */
  def listSplits(spark: SparkSession, path: String, options: Map[String, String] = Map.empty): DataFrame =
    spark.read.format("huggingface").options(options).option(SplitListing.OptionName, "true").load(path)
}
