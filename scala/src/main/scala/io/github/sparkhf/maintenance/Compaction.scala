package io.github.sparkhf.maintenance

import scala.collection.mutable

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.auth.Notices
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ParquetOptions
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.read.DatasetLoader
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.TaskTraffic
import io.github.sparkhf.write.edit.Edit
import io.github.sparkhf.write.edit.EditJob
import io.github.sparkhf.write.edit.JoinKey
import io.github.sparkhf.write.edit.Replacement
import io.github.sparkhf.write.rewrite.ColumnPlan
import io.github.sparkhf.write.rewrite.Joined
import io.github.sparkhf.write.rewrite.Rewriter

/** Joins the small neighbouring files of a dataset's splits, in a commit for each config. */
final class Compaction private (spark: SparkSession, passed: Map[String, String]) {
  import Compaction._

  private val options = WriteOptions(passed)
  private val reading = new ReadOptions(Options(passed.filter { case (name, _) => ForReading.contains(name) }))
  private val runs = new SmallRuns(options.maxBytesPerFile)
  private var source = open()
  private var layout = Cancellable(source.layout)
  private var hasCommitted = false
  private var isStale = false

  private def run(): Unit = {
    val configs = Cancellable(chosenConfigs())
    val (editable, others) = configs.partition(config => Cancellable(isEditable(config)))
    // Planning an edit of such a config gives the reason why it cannot be edited.
    if (editable.isEmpty) for (config <- others.headOption) plan(config, splitsOf(config).head)
    for (config <- others)
      Notices.tell(
        s"Left config '${config.mkString}' of '${source.snapshot.name}' alone: its format or its card allows no edits."
      )

    for (config <- editable) while (compact(config)) ()
    if (!hasCommitted) Notices.tell(s"Compacted nothing: '${source.snapshot.name}' has no small files to join.")
  }

  /**
   * Tells whether to go on. Files may shrink so much as they are joined that they can be joined again, and a second
   * compaction must find nothing to do.
   */
  private def compact(config: Option[String]): Boolean = {
    if (isStale) {
      source = open()
      layout = Cancellable(source.layout)
      isStale = false
    }
    val crowded = Cancellable(
      splitsOf(config).filter(split => runs.of(filesOf(config, split))(_.size, folder).nonEmpty)
    )
    val plans = crowded.map(plan(config, _))
    val replacements = join(plans)
    val committed = replacements.nonEmpty && plans.head.job.commit(Edit(replacements, keepsRows = true))
    if (committed) {
      hasCommitted = true
      isStale = true
    }
    committed && !options.createPullRequest && plans.exists(_.wouldJoinAgain(replacements))
  }

  private def plan(config: Option[String], split: String): SplitPlan = {
    val loaded = Cancellable(DatasetLoader.load(narrowed(config).copy(split = split), reading, None))
    val named = passed - "subset" ++ config.map("config" -> _) + ("split" -> split)
    val job = EditJob.plan(WriteOptions(named), loaded, "Compact")
    new SplitPlan(job, runs, () => Rewriter(loaded, ColumnPlan(loaded.schema), job.encoding, job.uploader))
  }

  /** One Spark job, with a task for each run. Files that the rewriter cannot make fewer stay as they are. */
  private def join(plans: Seq[SplitPlan]): Seq[Replacement] = {
    val work = plans.flatMap(plan => plan.groups.map(plan.rewriter -> _))
    // Splits may share files.
    val seen = mutable.Set.empty[Seq[DataFile]]
    val distinct = work.filter { case (_, group) => seen.add(group) }.toVector
    if (distinct.isEmpty) Nil
    else {
      val tasks = spark.sparkContext.parallelize(distinct, distinct.size).map(joinInTask)
      val results = HuggingFaceException.unwrapping(tasks.collect().toVector)
      for (((_, old), joined) <- distinct.zip(results) if joined.files.size < old.size)
        yield Replacement(old, joined.files, joined.rowsBefore)
    }
  }

  /** `None` stands for the one that the path and the options choose. */
  private def chosenConfigs(): Seq[Option[String]] = {
    val names = if (source.selection.config.nonEmpty || source.selection.namesFiles) Nil else layout.configNames
    val all: Seq[Option[String]] = if (names.size > 1) names.map(Some(_)) else Seq(None)
    val withSplit = all.filter(config => !options.namesSplit || resolved(config).splitNames.contains(options.split))
    val chosen = if (withSplit.isEmpty) all.take(1) else withSplit
    // This fails, and names the choices, for a split that is not there.
    if (withSplit.isEmpty || resolved(chosen.head).splitNames.isEmpty) resolved(chosen.head).split(options.split)
    chosen
  }

  private def splitsOf(config: Option[String]): Seq[String] =
    if (options.namesSplit) Seq(options.split) else resolved(config).splitNames

  private def filesOf(config: Option[String], split: String): Seq[DataFile] = resolved(config).files(split)

  private def isEditable(config: Option[String]): Boolean =
    resolved(config).hidingOptions.isEmpty && FileFormat.canReplaceAll(splitsOf(config).flatMap(filesOf(config, _)))

  private def resolved(config: Option[String]) = layout.resolve(narrowed(config).selection)

  private def narrowed(config: Option[String]): Source =
    source.copy(selection = source.selection.copy(config = config.orElse(source.selection.config)))

  private def open(): Source = Cancellable(Source.open(spark, reading))
}

object Compaction {
  private val ForReading =
    Seq("path", "config", "subset", "data_dir", "revision", "token", "endpoint", "max_wait")

  private val Known = ForReading.tail ++ ParquetOptions.Names ++
    Seq("split", "max_bytes_per_file", "commit_message", "commit_description", "create_pr", "max_operations_per_commit")

  /** @param values hold the `path`. Without a `config` or a `split`, all are compacted */
  def run(spark: SparkSession, values: Map[String, String]): Unit = {
    val options = Options(values)
    options.refuseUnknown(Known, "compact")
    new Compaction(spark, ("path" +: Known).flatMap(name => options.text(name).map(name -> _)).toMap).run()
  }

  /** Another tool's folders may name values too, so files are joined only within one. */
  private def folder(file: DataFile): String = folderOf(file.path)

  private def joinInTask(work: (Rewriter, Seq[DataFile])): Joined = {
    val traffic = new Traffic
    TaskTraffic.cancelWhenKilled(traffic)
    val (rewriter, files) = work
    try rewriter.join(files, traffic)
    finally traffic.cancel()
  }

  private final class SplitPlan(val job: EditJob, runs: SmallRuns, newRewriter: () => Rewriter) {
    val groups: Seq[Seq[DataFile]] = runs.of(job.files)(_.size, keyOf)

    lazy val rewriter: Rewriter = newRewriter()

    def wouldJoinAgain(replacements: Seq[Replacement]): Boolean = {
      val newSizes = replacements.flatMap { one =>
        (one.old.head -> one.files.map(_.stored.size)) +: one.old.tail.map(_ -> Nil)
      }.toMap
      val after = job.files.flatMap(file => newSizes.getOrElse(file, Seq(file.size)).map(file -> _))
      runs.of(after)(_._2, pair => keyOf(pair._1)).nonEmpty
    }

    private def keyOf(file: DataFile): (String, JoinKey) = (folder(file), job.joinKey(file))
  }
}
