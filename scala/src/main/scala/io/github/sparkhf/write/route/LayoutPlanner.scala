package io.github.sparkhf.write.route

import scala.collection.mutable

import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.task.DatasetEncoding
import io.github.sparkhf.write.task.WrittenFile

/**
 * Decides how the files of a routed write are made. If the rows have another schema than a config, the write changes
 * it, is cast to it, or is refused, and which of these depends on the splits that get rows.
 *
 * @param followedPartitions
 *   the partition columns of the splits whose files stay
 */
private final class LayoutPlanner(
    start: DatasetState,
    origin: RowOrigin,
    rules: StoreRules,
    followedPartitions: Map[Route, Seq[String]]
) {
  private val request = start.request
  private val routesConfigs = request.options.configColumn.isDefined
  private val schemaPlan = new SchemaPlan(request, origin)

  /** @param routes those that are written. Finding them takes a Spark job, so they are asked for only if they matter */
  def plan(routes: => Seq[Route]): RouteLayouts = forAnyRoutes.getOrElse(forRoutes(routes))

  private def forAnyRoutes: Option[RouteLayouts] =
    if (!routesConfigs && request.keepsRows && start.binding.exists(_.config.name == start.configName)) {
      WriteChecks.checkWritable(start)
      Some(layouts(schemaPlan.bound(start), Map.empty))
    } else {
      val rivals = if (routesConfigs) start.splits else start.own.toSeq ++ start.binding
      val withFiles = rivals.filter(_.files.nonEmpty)
      val mayBeJson = !routesConfigs && start.format != schemaPlan.unbound.format
      if (mayBeJson || !withFiles.forall(hasSchemaOfRows)) None
      else {
        if (!routesConfigs) WriteChecks.checkWritable(start)
        val withoutFiles = new DatasetState(new InMemorySnapshot(start.snapshot, Nil), request)
        // Where old files stay, a value that does not fit its feature must fail the write.
        val strictConfigs = if (request.mode == WriteMode.Overwrite) Nil else withFiles.map(_.config.name)
        Some(layouts(schemaPlan.bound(withoutFiles), strictConfigs.map(_ -> schemaPlan.strict).toMap))
      }
    }

  private def hasSchemaOfRows(split: ExistingSplit): Boolean = {
    val ofRows = schemaPlan.unbound
    split.files.forall(ofRows.format.includes) && split.config.hidingOptions.isEmpty && {
      // Among hundreds of configs, looking into a file of each would cost more than finding those that get rows.
      val features = if (routesConfigs) split.config.features else Some(start.featuresOf(split))
      features.exists(SchemaPlan.agree(ofRows.features, _))
    }
  }

  /** Plans a write of one row to each route, and so refuses what cannot succeed. */
  private def forRoutes(routes: Seq[Route]): RouteLayouts = {
    val planner = new RoutePlanner(start.snapshot, request, routes)
    val encodings = mutable.Map.empty[String, DatasetEncoding]
    for (route <- routes) {
      val state = planner.stateOf(route)
      WriteChecks.checkWritable(state)
      new OverwriteGuard(state, origin).checkStart()
      val features = encodings.getOrElseUpdate(route.config, schemaPlan.bound(state)).features
      val partitionBy = followedPartitions.getOrElse(route, request.partitionBy)
      val sample = new ChangePlanner(state, rules, partitionBy).sample(WrittenFile.Sample, features)
      planner.add(state, sample, Seq(WrittenFile.Sample), features)
    }
    layouts(schemaPlan.unbound, encodings.toMap)
  }

  private def layouts(usual: DatasetEncoding, byConfig: Map[String, DatasetEncoding]): RouteLayouts =
    RouteLayouts(usual, byConfig, request.partitionBy, followedPartitions)
}
