package io.github.sparkhf.write.route

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.connector.write.Write

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.commit.Destination
import io.github.sparkhf.write.commit.WriteReport
import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.task._

/**
 * The driver's side of a write whose rows name their splits. The save mode holds for each split that gets rows.
 *
 * @param start
 *   the dataset before the write, seen from the split that the options give without their routing columns
 */
private[write] final class RoutedJob private (
    rows: RoutedRows,
    origin: RowOrigin,
    destination: Destination,
    start: DatasetState
) {
  private val request = start.request
  private val options = request.options
  private val fixed = Route(start.configName, options.split)

  /** The splits that rows may go to and that the dataset has, with their files. */
  private val existing: Map[Route, Seq[DataFile]] = {
    val splits = if (hasManyRoutes) start.splits else start.splits.filter(_.config.name == fixed.config)
    val possible = splits.filter(split => options.splitColumn.isDefined || split.name == fixed.split)
    possible.map(split => Route(split.config.name, split.name) -> split.files).toMap
  }

  private val router: Router = {
    val withRows = existing.flatMap { case (route, files) =>
      files.find(!FileNames.isPlaceholder(_)).map(file => route -> file.path)
    }
    new Router(
      options.configColumn,
      options.splitColumn,
      fixed,
      start.snapshot.name,
      start.splits.map(split => Route(split.config.name, split.name)).toSet,
      skipped = if (request.mode == WriteMode.Ignore) withRows.keySet else Set.empty,
      refused = if (request.mode == WriteMode.ErrorIfExists) withRows else Map.empty
    )
  }

  /** Rows that join a partitioned split follow its partitions. */
  private val followedPartitions: Map[Route, Seq[String]] =
    if (request.partitionBy.nonEmpty || !request.keepsRows) Map.empty
    else
      existing
        .map { case (route, files) => route -> Partitions.commonColumns(files, request.schema.names.toSeq) }
        .filter { case (_, columns) => columns.nonEmpty }

  private val sources = new SourceSplits(start, origin, existing)

  private val layouts: RouteLayouts =
    new LayoutPlanner(start, origin, destination.rules, followedPartitions).plan {
      val withRows = rows.routes(router)
      router.checkAll(withRows)
      Route.inOrder(withRows ++ sources.toEmpty(withRows.toSet))
    }

  // Fails on a column that cannot be partitioned by.
  PartitionFolders(request.schema, request.partitionBy, layouts.usualEncoding.features)

  def hasManyRoutes: Boolean = options.configColumn.isDefined

  /** The splits in words, for Spark's plans. */
  def target: String = RoutedJob.splitsOf(start)

  /** The rows as the tasks need them. */
  val taskRows: DataFrame = {
    val partitionings =
      if (request.partitionBy.nonEmpty) Seq(request.partitionBy -> Nil)
      else followedPartitions.keys.toSeq.groupBy(followedPartitions).toSeq
    rows.sortable(router, partitionings)
  }

  def write: Write = new RoutedWrite(this, taskRows.columns.toSeq.drop(request.schema.size))

  private lazy val uploader: Uploader = Cancellable {
    val cardKeys = Change("", Nil, Nil, start.card.textsWith(options.card), None)
    val replaced = if (request.overwrites) existing.values.flatten.toVector else Nil
    destination.openChecked(start.usualPath, replaced, options, Some(cardKeys))
  }

  private[route] def taskWriters: RoutingWriterFactory =
    new RoutingWriterFactory(router, layouts, uploader, request.fileLimits)

  /** Publishes each route's files, given in the order of their rows. */
  private[route] def commit(written: Map[Route, Seq[WrittenFile]]): Unit = {
    val files = written ++ Cancellable(placeholdersFor(sources.toEmpty(written.keySet)))
    if (files.nonEmpty) Cancellable.orElse(CommitErrors.cancelled(target))(publish(files))
    else if (request.mode == WriteMode.Ignore) WriteReport.skipped(target)
    else if (request.batch.isEmpty) WriteReport.withoutRows(target)
  }

  private def placeholdersFor(routes: Seq[Route]): Map[Route, Seq[WrittenFile]] =
    routes.groupBy(layouts.encodingOf).flatMap { case (encoding, alike) =>
      val placeholder = Placeholder.upload(uploader, encoding, request.partitionBy)
      alike.map(_ -> Seq(placeholder))
    }

  private def publish(written: Map[Route, Seq[WrittenFile]]): Unit = {
    val routes = Route.inOrder(written.keys)
    router.checkAll(routes)
    val atStart = new RoutePlanner(start.snapshot, request, routes)
    val guards = routes.map(route => route -> new OverwriteGuard(atStart.stateOf(route), origin)).toMap
    routes.foreach(guards(_).checkStart())
    val features = routes.groupBy(_.config).map { case (config, own) =>
      val misfits = own.flatMap(written).flatMap(_.encoded.misfits).toSet
      config -> layouts.encodingOf(own.head).featuresDespite(misfits)
    }

    var published = routes
    def changeFor(snapshot: Snapshot): Option[Change] = {
      val planner = new RoutePlanner(snapshot, request, routes)
      val isDone = request.receipt.isDefined && new DatasetState(snapshot, request).hasReceipt
      published =
        if (isDone) Nil
        else routes.filter(route => addSplit(planner, route, written(route), features(route.config), guards(route)))
      destination.checkPrivate(options)
      val verb = if (request.mode == WriteMode.Append) "Append" else "Write"
      val rowCount = published.flatMap(written).map(_.rows).sum
      if (published.isEmpty) None else Some(planner.result(s"$verb $rowCount rows to ${Route.label(published)}"))
    }
    OverwriteGuard.publishing(guards.values.toSeq)(destination.publish(changeFor)) match {
      case Some(address) =>
        val splits = s"${Route.label(published)} of ${start.snapshot.name}"
        WriteReport.published(splits, published.flatMap(written), address, destination.created)
      case None => WriteReport.skipped(target)
    }
  }

  /** False if the save mode leaves the split as it is. */
  private def addSplit(
      planner: RoutePlanner,
      route: Route,
      files: Seq[WrittenFile],
      written: Features,
      guard: OverwriteGuard
  ): Boolean = {
    val state = planner.stateOf(route)
    val isWritten = !WriteChecks.isSettled(state)
    if (isWritten) {
      val features = SchemaPlan.featuresToPublish(state, layouts.encodingOf(route).format, written)
      val change = new ChangePlanner(state, destination.rules, layouts.partitionsOf(route)).plan(files, features)
      guard.checkChange(state, change)
      planner.add(state, change, files, features)
    }
    isWritten
  }
}

private[write] object RoutedJob {

  /**
   * Reads the dataset and refuses what cannot succeed, but changes nothing.
   *
   * @param source
   *   the query that computed `data`, if `data` itself does not show it
   * @return
   *   nothing if the write was done before
   */
  def plan(
      data: DataFrame,
      options: WriteOptions,
      mode: WriteMode,
      batch: Option[(String, Long)] = None,
      source: Option[WriteQuery] = None
  ): Option[RoutedJob] = {
    val rows = new RoutedRows(data, options)
    val asked = WriteRequest(options, rows.schema, mode, batch)
    val origin = RowOrigin(Some(source.getOrElse(WriteQuery.of(rows.whole)).withColumnsAt(rows.storedPositions)))
    Cancellable {
      val destination = Destination(asked, None)
      // One listing serves all configs.
      if (options.configColumn.isDefined) destination.before.list("")
      val start = new DatasetState(destination.before, destination.stageRequest.getOrElse(asked))
      if (start.hasReceipt) {
        if (batch.isEmpty) WriteReport.skipped(splitsOf(start))
        None
      } else Some(new RoutedJob(rows, origin, destination, start))
    }
  }

  private def splitsOf(state: DatasetState): String = s"splits of ${state.snapshot.name}"
}
