package io.github.sparkhf.read

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.Sessions
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.formats.Formats
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.scan.DatasetUnion
import io.github.sparkhf.read.scan.Source

/** Does all that `load` does: checks the options, pins the commits, and opens each config of each path. */
object UnionLoader {

  // Opening a config waits for work in the driver's pool, so it must not take up its threads.
  private val pool = new Background("configs", 16)

  def load(spark: SparkSession, passed: Options, userSchema: Option[StructType]): DatasetUnion = {
    val options = new ReadOptions(passed)
    val unlisted = ReadOptions.Unlisted ++ Formats.allOptions
    if (!passed.isPassed(CommitListing.OptionName))
      passed.refuseUnknown(ReadOptions.Known, "reading", ReadOptions.Refused, unlisted)
    load(spark, Source.openAll(spark, options), options, userSchema)
  }

  def load(
      spark: SparkSession,
      sources: Seq[Source],
      options: ReadOptions,
      userSchema: Option[StructType]
  ): DatasetUnion =
    if (options.all.flag(SplitListing.OptionName).contains(true)) {
      if (sources.size > 1) throw DatasetErrors.splitsOfManyPaths()
      DatasetUnion.of(SplitListing.load(sources.head))
    } else if (sources.size == 1 && options.all.isPassed(CommitListing.OptionName))
      DatasetUnion.of(CommitListing.load(sources.head, options.all))
    else if (sources.size == 1 && !spansConfigs(sources.head))
      DatasetUnion.of(DatasetLoader.load(sources.head, options, userSchema))
    else loadMany(spark, sources, options, userSchema)

  private def spansConfigs(source: Source): Boolean =
    ConfigChoice.maySpan(source) && !source.selection.config.exists(source.layout.configNames.contains)

  private def loadMany(
      spark: SparkSession,
      sources: Seq[Source],
      options: ReadOptions,
      userSchema: Option[StructType]
  ) = {
    def inParallel[A, B](items: Seq[A])(work: A => B) = pool.map(items)(item => Sessions.asActive(spark)(work(item)))

    val configs = inParallel(sources)(configsOf).flatten
    val opened = inParallel(configs) { case (source, config) =>
      DatasetLoader.open(source, config, options, userSchema, inherited = None, isOneOfMany = configs.size > 1)
    }
    val mixesLabels = options.all.text("labels").exists(_.trim.equalsIgnoreCase("ids"))
    val schema = new UnionSchema(opened.map(member => member.label -> member.ownColumns), mixesLabels).schema
    val members = inParallel(opened)(_.loadedAs(schema))
    new DatasetUnion(members, schema, sources.map(_.snapshot), isSingle = false)
  }

  /** Each with a source that names it alone. */
  private def configsOf(source: Source): Seq[(Source, ResolvedConfig)] = {
    val layout = source.layout
    if (!ConfigChoice.maySpan(source)) Seq(source -> layout.resolve(source.selection))
    else
      ConfigChoice.withSplit(source, layout).map { config =>
        source.copy(selection = source.selection.copy(config = Some(config.name))) -> config
      }
  }
}
