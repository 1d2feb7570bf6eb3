package io.github.sparkhf

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.auth.Logins
import io.github.sparkhf.read.SplitListing

/** What the connector offers beside `format("huggingface")`. */
object HuggingFace {

  /** Makes this the token of the session, for reads, writes and the catalog. It appears in no setting, plan or log. */
  def login(spark: SparkSession, token: String): Unit = Logins.setToken(spark, token)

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
