package io.github.sparkhf

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.auth.Logins
import io.github.sparkhf.compat.Lineage
import io.github.sparkhf.maintenance.Maintenance
import io.github.sparkhf.options.Options
import io.github.sparkhf.read.CommitListing
import io.github.sparkhf.read.SplitListing
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureSources
import io.github.sparkhf.types.FeatureTypes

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

  /**
   * A row for each commit of a repo, newest first: `commit`, `time`, `author`, `title` and `message`.
   *
   * @param options
   *   `revision` (where to start), `limit` (the most commits), `token`...
   */
  def history(spark: SparkSession, path: String, options: Map[String, String] = Map.empty): DataFrame =
    spark.read.format("huggingface").options(options).option(CommitListing.OptionName, "true").load(path)

  /**
   * Gives a repo the files and the card that it had at a commit, branch or tag, in one new commit that moves no data.
   *
   * @param options
   *   `branch` (the one to change), `commit_message`, `token`...
   */
  def restore(spark: SparkSession, path: String, revision: String, options: Map[String, String] = Map.empty): Unit =
    maintain(spark, "restore", path, options + ("revision" -> revision))

  /**
   * Joins the small Parquet files of a repo or bucket, and keeps the rows in their order.
   *
   * @param options
   *   `config` and `split` narrow it. Files of less than half of `max_bytes_per_file` are joined up to that size
   */
  def compact(spark: SparkSession, path: String, options: Map[String, String] = Map.empty): Unit =
    maintain(spark, "compact", path, options)

  /** The features that a write of the DataFrame starts from, in the JSON form of `datasets.Features.to_dict()`. */
  def features(df: DataFrame): String =
    FeatureJson.write(new FeatureSources(df.schema, Some(Lineage.of(df))).features()).toString

  /**
   * The DataFrame with these features on the columns that they name. The values stay as they are in Spark; a write
   * casts them, and fails if one does not fit.
   *
   * @param features
   *   as for the option `features`, such as `{"photo": "image"}`
   */
  def withFeatures(df: DataFrame, features: String): DataFrame = {
    val asked = Options(Map("features" -> features)).value("features").map(FeatureJson.readAll)
    val declared = asked.toSeq.flatMap(FeatureTypes.declare(df.schema, _)).map(f => f.name -> f.metadata).toMap
    df.select(df.columns.toSeq.map { name =>
      val column = df.col(s"`${name.replace("`", "``")}`")
      if (declared.contains(name)) column.as(name, declared(name)) else column
    }: _*)
  }

  private def maintain(spark: SparkSession, operation: String, path: String, options: Map[String, String]): Unit =
    spark.range(0).write.format("huggingface").options(options).option(Maintenance.OptionName, operation).save(path)
}
