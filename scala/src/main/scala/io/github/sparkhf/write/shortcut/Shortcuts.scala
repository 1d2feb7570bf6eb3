package io.github.sparkhf.write.shortcut

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.compat.RowwiseQuery
import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.folders.FolderColumns
import io.github.sparkhf.read.scan.DatasetUnion
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.HubSource
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.parquet.ParquetEncoding
import io.github.sparkhf.write.plan.ReadsDataset
import io.github.sparkhf.write.plan.RowOrigin

/** Decides whether a write can reuse the files that its query reads. In doubt, it cannot. */
private[write] object Shortcuts {

  /**
   * Reads some footers, and changes nothing.
   *
   * @return
   *   the shortcut, or else the plain way in words, with the reason if the rows come from a dataset on the same Hub
   */
  def find(job: WriteJob, query: Option[WriteQuery]): Either[Option[String], Shortcut] = query match {
    case Some(rows) if !job.isSettled && RowOrigin(query).rowInputs.exists(isOnTargetHub(_, job)) =>
      Cancellable(choose(job, rows)).left.map(reason => Some(s"files written anew, since $reason"))
    case _ => Left(None)
  }

  private def choose(job: WriteJob, rows: WriteQuery): Either[String, Shortcut] = for {
    query <- RowwiseQuery.of(rows).left.map(step => s"the query $step")
    dataset = query.table.asInstanceOf[ReadsDataset].dataset
    _ <- obstacleInWrite(job, rows).toLeft(())
    _ <- obstacleInRead(dataset).toLeft(())
    columns = new ColumnOrigins(dataset.schema, job.request.schema, query.sources, job.encoding.features)
    _ <- obstacleInPartitions(job, dataset, columns).toLeft(())
    shortcut <-
      if (query.filtersRows || columns.changesColumns) EditShortcut.plan(job, query, dataset, columns)
      else copy(job, query, dataset)
  } yield shortcut

  private def copy(job: WriteJob, query: RowwiseQuery, dataset: DatasetUnion): Either[String, Shortcut] = {
    val columns = new KeptColumns(dataset.schema, job.encoding.features)
    val splits = for (member <- dataset.members; segment <- member.segments) yield (member, segment)
    val found = splits.foldLeft[Either[String, Seq[KeptFile]]](Right(Vector.empty)) {
      case (Right(earlier), (member, segment)) => new SourceFiles(member, columns).counted(segment).map(earlier ++ _)
      case (obstacle, _) => obstacle
    }
    found.map(new CopyShortcut(query.session, job, dataset.members.head.snapshot, _))
  }

  private def isOnTargetHub(dataset: LoadedDataset, job: WriteJob): Boolean = dataset.snapshot.source match {
    case hub: HubSource => hub.access.endpoint == job.request.options.access.endpoint
    case _ => false
  }

  private def obstacleInWrite(job: WriteJob, query: WriteQuery): Option[String] =
    if (!job.encoding.isInstanceOf[ParquetEncoding]) Some("the target is not Parquet")
    else if (query.columnNames != job.request.schema.names.toSeq) Some("the columns are not those of the query")
    else job.request.options.layoutOption.map(name => s"the option $name asks for another layout")

  /** A file can stay in its partition only if its name proves that it holds no other's rows. */
  private def obstacleInPartitions(job: WriteJob, dataset: DatasetUnion, columns: ColumnOrigins): Option[String] =
    if (job.partitionBy.isEmpty) None
    else if (dataset.members.flatMap(_.segments).flatMap(_.files).exists(Partitions.columns(_) != job.partitionBy))
      Some("the target is partitioned otherwise than the source")
    else job.partitionBy.find(!columns.isUnchanged(_)).map(name => s"the partition column '$name' changes")

  private def obstacleInRead(dataset: DatasetUnion): Option[String] =
    if (dataset.members.exists(_.snapshot ne dataset.members.head.snapshot)) Some("the query reads several datasets")
    else dataset.members.flatMap(obstacleIn).headOption

  private def obstacleIn(dataset: LoadedDataset): Option[String] = dataset.request match {
    case Some(request) if dataset.format == "parquet" =>
      val options = request.options.all
      if (dataset.isSliced) Some("the read takes a slice")
      else if (dataset.filter != Condition.Always) Some("the read has filters")
      else if (!dataset.schema.names.sameElements(dataset.reader.schema.names)) Some("the read chooses columns")
      else if (options.text("on_bad_files").exists(!_.equalsIgnoreCase("error"))) Some("the read skips bad files")
      else if (request.userSchema.nonEmpty) Some("the read has a schema of its own")
      else if (request.options.features.nonEmpty) Some("the read has features of its own")
      else if (options.text("labels").exists(_.equalsIgnoreCase("names"))) Some("the read names its labels")
      else if (options.flag(FolderColumns.OptionName).contains(true)) Some("the read takes columns from folders")
      else if (dataset.segments.exists(_.files.isEmpty)) Some("the source has no files")
      else None
    case _ => Some("the source is not Parquet")
  }
}
