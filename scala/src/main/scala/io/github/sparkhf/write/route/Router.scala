package io.github.sparkhf.write.route

import java.util.Locale

import scala.collection.mutable

import org.apache.spark.sql.api.java.UDF2

import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.write.plan.DatasetState

/**
 * Gives each row the key of its route, and refuses bad names before any row of the task is uploaded. Travels to
 * executors, as a function of the row's config and split. It is passed null for a part that no column gives.
 *
 * @param fixed
 *   the route of a write that has no routing columns
 * @param existing
 *   the splits that the dataset has
 * @param skipped
 *   the routes whose rows are dropped, which a null key stands for
 * @param refused
 *   the routes that must get no rows, each with a file that it holds
 */
private final class Router(
    configColumn: Option[String],
    splitColumn: Option[String],
    fixed: Route,
    dataset: String,
    existing: Set[Route],
    skipped: Set[Route],
    refused: Map[Route, String]
) extends UDF2[String, String, String] {

  @transient private lazy val keys = mutable.HashMap.empty[Route, String]
  @transient private lazy val taskNames = new Names

  override def call(config: String, split: String): String = {
    val route =
      Route(if (configColumn.isEmpty) fixed.config else config, if (splitColumn.isEmpty) fixed.split else split)
    keys.getOrElseUpdate(route, admit(route))
  }

  /** Keys hold only the parts that vary, since Spark sorts fastest by a string's first bytes. */
  def keyOf(route: Route): String =
    (if (configColumn.isEmpty) "" else route.config) + "/" + (if (splitColumn.isEmpty) "" else route.split)

  def routeOf(key: String): Route = {
    val (config, split) = key.span(_ != '/')
    Route(if (configColumn.isEmpty) fixed.config else config, if (splitColumn.isEmpty) fixed.split else split.tail)
  }

  /** Checks the routes of all tasks together. */
  def checkAll(routes: Seq[Route]): Unit = {
    val names = new Names
    routes.foreach(names.add)
  }

  private def admit(route: Route): String = {
    for (column <- configColumn)
      checkName("config", column, route.config, WriteOptions.isConfigName, WriteErrors.ConfigNameRule)
    for (column <- splitColumn)
      checkName("split", column, route.split, WriteOptions.isSplitName, WriteErrors.SplitNameRule)
    taskNames.add(route)
    for (file <- refused.get(route))
      throw WriteErrors.splitExists(s"${DatasetState.label(route.config, route.split)} of $dataset", file)
    if (skipped(route)) null else keyOf(route)
  }

  private def checkName(part: String, column: String, name: String, isValid: String => Boolean, rule: String): Unit =
    if (name == null || name.trim.isEmpty) throw RouteErrors.noName(part, column, isNull = name == null)
    else if (!isValid(name)) throw RouteErrors.invalidName(part, column, name, rule)

  /** Counts distinct routes, and keeps a new name from differing only in case from another. */
  private final class Names {
    private val existingConfigs = existing.map(_.config)
    private val configs = mutable.Map(existingConfigs.toSeq.map(name => lower(name) -> name): _*)
    private val splits = mutable.Map(existing.toSeq.map(route => (route.config, lower(route.split)) -> route.split): _*)
    private val splitCounts = mutable.Map.empty[String, Int].withDefaultValue(0)
    private var count = 0

    def add(route: Route): Unit = {
      val config = configs.getOrElseUpdate(lower(route.config), route.config)
      if (configColumn.isDefined && config != route.config && !existingConfigs(route.config))
        throw RouteErrors.differOnlyInCase("config", config, route.config)
      val split = splits.getOrElseUpdate((route.config, lower(route.split)), route.split)
      if (splitColumn.isDefined && split != route.split && !existing(route))
        throw RouteErrors.differOnlyInCase("split", split, route.split)
      count += 1
      splitCounts(route.config) += 1
      if (splitCounts(route.config) > Router.MaxSplitsOfConfig)
        throw RouteErrors.tooManySplits(Router.MaxSplitsOfConfig)
      if (count > Router.MaxRoutes) throw RouteErrors.tooManyRoutes(Router.MaxRoutes)
    }

    private def lower(name: String): String = name.toLowerCase(Locale.ROOT)
  }
}

private object Router {

  /** About as many as a card of the largest size that can be read holds. */
  val MaxRoutes = 5000
  private val MaxSplitsOfConfig = 500
}
