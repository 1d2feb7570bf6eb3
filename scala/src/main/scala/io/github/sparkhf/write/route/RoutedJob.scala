package io.github.sparkhf.write.route

import scala.collection.mutable

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.connector.write.Write

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.auth.Notices
import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.WriteQuery
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.HuggingFaceException.choices
import io.github.sparkhf.errors.WriteErrors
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
  private val schemaPlan = new SchemaPlan(request, origin)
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

  private val layouts: RouteLayouts =
    encodingsForAnyRoutes.getOrElse(encodingsFor(rows.routes(router))) match {
      case (usual, byConfig) => RouteLayouts(usual, byConfig, request.partitionBy, followedPartitions)
    }

  // Fails on a column that cannot be partitioned by.
  PartitionFolders(request.schema, request.partitionBy, layouts.usualEncoding.features)

  def hasManyRoutes: Boolean = options.configColumn.isDefined

  /** The splits in words, for Spark's plans. */
  def target: String = s"splits of ${start.snapshot.name}"

  /** The rows as the tasks need them. */
  val taskRows: DataFrame = {
    val partitionings =
      if (request.partitionBy.nonEmpty) Seq(request.partitionBy -> Nil)
      else followedPartitions.keys.toSeq.groupBy(followedPartitions).toSeq
    rows.sortable(router, partitionings)
  }

  def write: Write = new RoutedWrite(this, taskRows.columns.toSeq.drop(request.schema.size))

  private[route] def taskWriters: RoutingWriterFactory = Cancellable {
    val cardKeys = Change("", Nil, Nil, start.card.textsWith(options.card), None)
    val cardCheck = Background.driver.submit(destination.checkCard(cardKeys))
    val replaced = if (request.overwrites) existing.values.flatten.toVector else Nil
    val uploader = destination.open(start.usualPath, replaced)
    destination.checkPrivate(options)
    Background.await(cardCheck)
    new RoutingWriterFactory(router, layouts, uploader, FileLimits(options.maxBytesPerFile, options.maxRowsPerFile))
  }

  /** Publishes each route's files, given in the order of their rows. */
  private[route] def commit(written: Map[Route, Seq[WrittenFile]]): Unit =
    if (written.nonEmpty) Cancellable.orElse(CommitErrors.cancelled(target))(publish(written))
    else if (request.mode == WriteMode.Ignore) WriteReport.skipped(target)
    else if (request.batch.isEmpty) WriteReport.withoutRows(target)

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
      if (published.isEmpty) None else Some(planner.result(s"$verb $rowCount rows to ${RoutedJob.label(published)}"))
    }
    OverwriteGuard.publishing(guards.values.toSeq)(destination.publish(changeFor)) match {
      case Some(address) =>
        val splits = s"${RoutedJob.label(published)} of ${start.snapshot.name}"
        WriteReport.published(splits, published.flatMap(written), address, destination.created)
        if (request.mode == WriteMode.Overwrite) tellOfSplitsWithoutRows(written.keySet)
      case None => WriteReport.skipped(target)
    }
  }

  /** Someone who filters all splits and writes them back may expect one that loses every row to be emptied. */
  private def tellOfSplitsWithoutRows(written: Set[Route]): Unit = {
    val read = for {
      input <- origin.rowInputs if input.snapshot.name == start.snapshot.name
      segment <- input.segments
    } yield Route(input.config, segment.slice.split)
    val untouched = read.distinct.filter(route => existing.contains(route) && !written(route))
    if (untouched.nonEmpty)
      Notices.tell(s"No rows went to the ${RoutedJob.label(untouched)}. A split that gets no rows keeps its old ones.")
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
    val isWritten = !state.isSettled
    if (isWritten) {
      val hasOtherFormat = state.format != layouts.encodingOf(route).format
      if (hasOtherFormat || state.boundFeatures.exists(!SchemaPlan.agree(_, written)))
        throw WriteErrors.schemaChanged(state.label)
      val features = state.boundFeatures.getOrElse(written)
      val change = new ChangePlanner(state, destination.rules, layouts.partitionsOf(route)).plan(files, features)
      guard.checkChange(state, change)
      planner.add(state, change, files, features)
    }
    isWritten
  }

  /**
   * The usual encoding and those of single configs, unless they depend on which splits get rows. They do if the rows
   * have another schema than a config: the write then changes it, is cast to it, or is refused.
   */
  private def encodingsForAnyRoutes: Option[(DatasetEncoding, Map[String, DatasetEncoding])] =
    if (!hasManyRoutes && request.keepsRows && existing.values.exists(_.nonEmpty)) {
      start.checkWritable()
      Some(schemaPlan.bound(start) -> Map.empty)
    } else {
      val rivals = if (hasManyRoutes) start.splits else start.own.toSeq ++ start.binding
      val withFiles = rivals.filter(_.files.nonEmpty)
      val mayBeJson = !hasManyRoutes && start.format != schemaPlan.unbound.format
      if (mayBeJson || !withFiles.forall(hasOwnSchema)) None
      else {
        if (!hasManyRoutes) start.checkWritable()
        val withoutFiles = new DatasetState(new InMemorySnapshot(start.snapshot, Nil), request)
        val usual = schemaPlan.bound(withoutFiles)
        // Where old files stay, a value that does not fit its feature must fail the write.
        val configs = if (request.mode == WriteMode.Overwrite) Nil else withFiles.map(_.config.name)
        Some(usual -> configs.map(_ -> schemaPlan.strict).toMap)
      }
    }

  private def hasOwnSchema(split: ExistingSplit): Boolean = {
    val own = schemaPlan.unbound
    split.files.forall(own.format.includes) && !DatasetState.hidesRows(split.config) && {
      // Among hundreds of configs, looking into a file of each would cost more than finding those that get rows.
      val features = if (hasManyRoutes) split.config.features else Some(start.featuresOf(split))
      features.exists(SchemaPlan.agree(own.features, _))
    }
  }

  /** Plans a write of one row to each route, and so refuses what cannot succeed. */
  private def encodingsFor(routes: Seq[Route]): (DatasetEncoding, Map[String, DatasetEncoding]) = {
    router.checkAll(routes)
    val planner = new RoutePlanner(start.snapshot, request, routes)
    val encodings = mutable.Map.empty[String, DatasetEncoding]
    for (route <- routes) {
      val state = planner.stateOf(route)
      state.checkWritable()
      new OverwriteGuard(state, origin).checkStart()
      val features = encodings.getOrElseUpdate(route.config, schemaPlan.bound(state)).features
      val partitionBy = followedPartitions.getOrElse(route, request.partitionBy)
      val sample = new ChangePlanner(state, destination.rules, partitionBy).sample(WrittenFile.Sample, features)
      planner.add(state, sample, Seq(WrittenFile.Sample), features)
    }
    schemaPlan.unbound -> encodings.toMap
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
        if (batch.isEmpty) WriteReport.skipped(s"splits of ${start.snapshot.name}")
        None
      } else Some(new RoutedJob(rows, origin, destination, start))
    }
  }

  private def label(routes: Seq[Route]): String = {
    val configs = routes.map(_.config).distinct
    if (configs.size > 1) s"${routes.size} splits in ${configs.size} configs"
    else if (routes.size > 1) s"splits ${choices(routes.map(_.split))}${DatasetState.inConfig(configs.head)}"
    else DatasetState.label(configs.head, routes.head.split)
  }
}
