package io.github.sparkhf.write.shortcut

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.Encoders
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.write._

import io.github.sparkhf.compat.Shuffles
import io.github.sparkhf.metrics.TrafficMetrics
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.write.edit.Replacement
import io.github.sparkhf.write.job.PreparedWrite
import io.github.sparkhf.write.rewrite.Rewriter

/**
 * What an edit does to rows. A DataFrame of them has, by position: the file's path, the row's index in it, whether the
 * row is deleted, and then the values of the column plan's updated columns.
 */
sealed trait RowEdits

object RowEdits {

  /** The rows that change, each once, in any order. A file that none of them is in costs no request. */
  final case class Listed(rows: DataFrame) extends RowEdits

  /**
   * The rows that stay. All others are deleted.
   *
   * @param source
   *   that of the Parquet files, whose footers say where their rows end
   * @param isByFile
   *   whether the rows of each file already follow each other in one partition, in their order
   */
  final case class Surviving(rows: DataFrame, source: FileSource, isByFile: Boolean) extends RowEdits

  /** Only columns change, in every file. */
  case object NoRows extends RowEdits
}

/** Rewrites the files of an edit in a Spark job. It is a write to Spark, so that the SQL tab shows its traffic. */
object EditRun {
  private val TasksPerCore = 4
  private val BytesPerTask = 512L << 20

  /**
   * Gives a replacement for each file that changed, in their order, for `EditJob.commit`.
   *
   * @param description
   *   shows in the job's plan
   */
  def replacements(
      spark: SparkSession,
      rewriter: Rewriter,
      files: Seq[DataFile],
      edits: RowEdits,
      description: String
  ): Seq[Replacement] = replacementsOf(files, outcomes(spark, rewriter, files, edits, description))

  private[shortcut] def replacementsOf(files: Seq[DataFile], outcomes: Map[DataFile, FileOutcome]): Seq[Replacement] =
    files.distinct.flatMap { file =>
      outcomes.get(file).collect { case FileOutcome.Replaced(written, oldRows, deletedRows) =>
        Replacement(Seq(file), written, oldRows, deletedRows)
      }
    }

  /** With `Surviving` or `NoRows`, every file has an outcome. */
  private[shortcut] def outcomes(
      spark: SparkSession,
      rewriter: Rewriter,
      files: Seq[DataFile],
      edits: RowEdits,
      description: String
  ): Map[DataFile, FileOutcome] = if (files.isEmpty) Map.empty
  else {
    val byPath = files.map(file => file.path -> file).toMap
    val paths = files.map(_.path).distinct
    val tasks = taskCount(spark, files)
    def byFile(rows: DataFrame): DataFrame = {
      val named = withOwnNames(rows)
      Shuffles.dealt(named, named.columns(0), paths, tasks).sortWithinPartitions(named.columns(0), named.columns(1))
    }

    val (rows, survivorsOf) = edits match {
      case RowEdits.Listed(changed) => (byFile(changed), None)
      case RowEdits.Surviving(staying, source, isByFile) =>
        (if (isByFile) withOwnNames(staying) else byFile(staying), Some(source))
      case RowEdits.NoRows =>
        (spark.createDataset(spark.sparkContext.parallelize(paths, tasks))(Encoders.STRING).toDF(), None)
    }
    val write = new EditWrite(description, EditWriterFactory(rewriter, byPath, rows.schema, survivorsOf))
    PreparedWrite.run(description, write, rows)

    val reported = write.reported.map { case (path, outcome) => byPath(path) -> outcome }.toMap
    // Each task would take the rows that another has read for deleted.
    require(reported.size == write.reported.size, "The rows of one file have reached several tasks")
    val withoutSurvivors = if (survivorsOf.isEmpty) Nil else files.filterNot(reported.contains)
    reported ++ withoutSurvivors.map(_ -> FileOutcome.Replaced(Nil))
  }

  /** A task for each file, unless they are many and small: most of those tasks would find nothing to do. */
  private def taskCount(spark: SparkSession, files: Seq[DataFile]): Int = {
    val forCores = TasksPerCore.toLong * spark.sparkContext.defaultParallelism
    math.min(files.size.toLong, math.max(forCores, files.map(_.size).sum / BytesPerTask)).toInt
  }

  private def withOwnNames(rows: DataFrame): DataFrame = {
    val values = (EditWriter.FirstValue until rows.schema.size).map(position => s"value$position")
    rows.toDF(Seq("file", "row", "deleted") ++ values: _*)
  }

  private final class EditWrite(override val description: String, writers: EditWriterFactory) extends Write {
    @volatile var reported: Seq[(String, FileOutcome)] = Nil

    override def toString: String = description

    override def supportedCustomMetrics: Array[CustomMetric] = TrafficMetrics.ofWrites

    override def toBatch: BatchWrite = new BatchWrite {
      override def createBatchWriterFactory(info: PhysicalWriteInfo): DataWriterFactory = writers

      override def useCommitCoordinator: Boolean = false

      override def commit(messages: Array[WriterCommitMessage]): Unit =
        reported = messages.toVector.flatMap(FileOutcome.fromMessage)

      override def abort(messages: Array[WriterCommitMessage]): Unit = ()
    }
  }
}
