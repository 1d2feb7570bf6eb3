package io.github.sparkhf.write.shortcut

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.functions.col
import org.apache.spark.sql.functions.lit

import io.github.sparkhf.compat.RowwiseQuery
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.read.scan._
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.write.edit.EditPlanner
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.plan.ReadHistory
import io.github.sparkhf.write.plan.WriteMode
import io.github.sparkhf.write.rewrite.Rewriter
import io.github.sparkhf.write.task.WrittenFile

/** Reads only the columns that the query's expressions need, and splices their results into the source's files. */
private final class EditShortcut(
    job: WriteJob,
    query: RowwiseQuery,
    dataset: LoadedDataset,
    columns: ColumnOrigins,
    isOverItself: Boolean
) extends Shortcut {
  private val spark = query.session
  private val files = dataset.segments.flatMap(_.files)

  override def way: String = if (isOverItself) "files edited in place" else "files copied and edited"

  override def run(): Unit = {
    val rewriter = Rewriter(dataset, columns.plan, job.encoding, job.uploaderForReuse)
    val outcomes = EditRun.outcomes(spark, rewriter, files, edits, s"HuggingFaceEdit(${job.target}; $way)")
    val result: Seq[Either[KeptFile, WrittenFile]] = files.flatMap { file =>
      outcomes(file) match {
        case replaced: FileOutcome.Replaced => replaced.files.map(each => Right(CopyShortcut.placed(job, file, each)))
        case FileOutcome.Kept(rows, memoryBytes) => Seq(Left(KeptFile(file, rows, memoryBytes, needsCard = true)))
      }
    }
    val losesFeature = result.collect { case Right(written) => written }.exists(_.encoded.misfits.nonEmpty)
    if (mayKeepPaths && (columns.changesColumns || keepsFeatures && !losesFeature)) {
      val reported = result.map {
        case Left(kept) => kept.storedAs(StoredObject(kept.file.size, None, None))
        case Right(written) => written
      }
      job.commitInPlace(EditRun.replacementsOf(files, outcomes), columns.changesColumns, reported, way)
    } else CopyShortcut.publish(spark, job, dataset.snapshot, result, way)
  }

  private def edits: RowEdits =
    if (!query.filtersRows && columns.computed.isEmpty) RowEdits.NoRows
    else RowEdits.Surviving(survivingRows, dataset.snapshot.source, isByFile = keepsFilesWhole)

  private def survivingRows: DataFrame = {
    val rows = query.over(new EditedTable(spark, dataset, keepsFilesWhole), dataset.metadataName, columns.computed)
    val values = columns.computed.map(position => s"value$position")
    val place = Seq(Provenance.FilePath, Provenance.RowIndex).map(col("origin").getField)
    rows.toDF("origin" +: values: _*).select(place ++ Seq(lit(false)) ++ values.map(col): _*)
  }

  /** A task rewrites the files that it has just read, unless that would leave cores idle while a user's code runs. */
  private def keepsFilesWhole: Boolean = !query.callsUserCode || !EditShortcut.leavesCoresIdle(spark, files)

  /**
   * Whether replacing just the changed files leaves the dataset as the overwrite would. If not, all files are named
   * anew, as in any overwrite.
   */
  private def mayKeepPaths: Boolean = {
    val state = job.start
    val readsPresentFiles = isOverItself && dataset.snapshot.name == state.snapshot.name && state.ownFiles == files
    def isShared(file: DataFile) = state.others.exists(_.holds(file.path))
    readsPresentFiles && job.request.options.dataDir.isEmpty && EditPlanner.obstacle(state).isEmpty &&
    !files.exists(file => isShared(file) || Partitions.columns(file) != job.partitionBy)
  }

  private def keepsFeatures: Boolean = job.encoding.features == FeatureTypes.featuresOf(dataset.schema)
}

private object EditShortcut {
  private val MaxUnevenness = 1.5

  /** With fewer of the bytes kept, encoding them again costs less than going through the old files. */
  private val LeastKeptShare = 0.25

  /** A plain write joins such files into large ones, where an edit takes several round trips for each. */
  private val ManyFiles = 100
  private val SmallFileBytes = 1L << 20

  /** A plain write shares such a file among the cores, where an edit gives it to one. */
  private val LargeFileBytes = 32L << 20

  private val MostTouchedShare = 0.5

  def plan(job: WriteJob, query: RowwiseQuery, read: DatasetUnion, columns: ColumnOrigins): Either[String, Shortcut] = {
    val dataset = read.members.head
    val files = dataset.segments.flatMap(_.files)
    val isOverItself = job.request.mode == WriteMode.Overwrite && ReadHistory.of(dataset).exists(_.overlaps(job.start))

    if (read.members.size > 1 || files.distinct.size < files.size) Left("the query changes the rows of several reads")
    else if (files.exists(FileNames.isPlaceholder)) Left("the source has a split without rows")
    // Most such filters keep few rows, which a plain write finds and stores in one pass.
    else if (query.filtersRows && !isOverItself) Left("the query filters rows and does not overwrite its source")
    else if (columns.changesColumns && areManyAndSmall(files)) Left("the query changes many small files")
    else {
      val kept = columns.kept
      val source = new SourceFiles(dataset, kept)
      for {
        footer <- source.first
        _ <- Either.cond(kept.shareOf(footer) >= LeastKeptShare, (), "the query replaces or drops most of the bytes")
        checked <- source.checkSome(files)
        _ <- Either.cond(!touchesTooMuch(query, dataset, checked, footer), (), "the filter touches most row groups")
      } yield new EditShortcut(job, query, dataset, columns, isOverItself)
    }
  }

  /**
   * An edit of most row groups takes about as long as a plain write, except with very small or very few files. So only
   * there is the filter tried first, and never if that would run a user's code twice.
   */
  private def touchesTooMuch(query: RowwiseQuery, dataset: LoadedDataset, checked: Seq[KeptFile], first: Footer) = {
    val files = dataset.segments.flatMap(_.files)
    def touchesMost(blockRows: Long) =
      FilterProbe.touchedShare(query, dataset, SourceFiles.sampleOf(checked), blockRows) > MostTouchedShare

    if (!query.filtersRows || query.callsUserCode || first.rows == 0) false
    else if (areManyAndSmall(files)) touchesMost(checked.map(_.rows).max)
    else if (files.exists(_.size > LargeFileBytes) && leavesCoresIdle(query.session, files))
      touchesMost(first.rowGroups.head.rows)
    else false
  }

  private def areManyAndSmall(files: Seq[DataFile]): Boolean =
    files.size > ManyFiles && files.map(_.size).sum / files.size < SmallFileBytes

  private def leavesCoresIdle(spark: SparkSession, files: Seq[DataFile]): Boolean =
    files.map(_.size).max > MaxUnevenness * files.map(_.size).sum / spark.sparkContext.defaultParallelism
}
