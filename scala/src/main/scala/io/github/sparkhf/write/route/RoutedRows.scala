package io.github.sparkhf.write.route

import org.apache.spark.sql.AnalysisException
import org.apache.spark.sql.Column
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions._
import org.apache.spark.sql.types.StringType
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.options.WriteOptions

/** Takes a DataFrame apart into the columns that are stored and those that route its rows. */
private final class RoutedRows(data: DataFrame, options: WriteOptions) {
  import RoutedRows._

  /** With a column for each option that names a hidden or nested one, such as `_metadata.split`. */
  val whole: DataFrame = {
    val hidden = options.routingColumns.filter { case (_, name) => positionIn(data, name).isEmpty }
    for ((option, name) <- hidden)
      try data.select(col(name))
      catch {
        case _: AnalysisException => throw WriteErrors.noSuchColumn(s"Option '$option'", name, data.columns.toSeq)
      }
    // Spark 3.3 hides `_metadata` from any step after the first that uses it.
    val added = hidden.map { case (_, name) => name }.distinct.map(name => col(name).as(name))
    if (added.isEmpty) data else data.select(col("*") +: added: _*)
  }

  private val routing: Seq[Int] = options.routingColumns.map { case (option, name) =>
    val position = positionIn(whole, name).get
    val field = whole.schema(position)
    if (whole.columns.count(_ == field.name) > 1) throw ValueErrors.repeatedField("The DataFrame", field.name)
    if (!field.dataType.isInstanceOf[StringType]) throw RouteErrors.notText(option, name, field.dataType.simpleString)
    position
  }

  val storedPositions: Seq[Int] = whole.schema.indices.filterNot(routing.contains)

  // Columns go by position here, since their own names may hold dots or differ only in case.
  private val numbered = whole.toDF(whole.schema.indices.map(nameAt): _*)

  val schema: StructType = StructType(storedPositions.map(whole.schema(_)))

  refuseRoutingColumns("The partitioning", options.partitionBy)
  refuseRoutingColumns("Option 'features'", options.features.names)

  /** Runs the query for its routing columns alone. */
  def routes(router: Router): Seq[Route] = {
    val keys = withKeys(router).select(Key).distinct().limit(Router.MaxRoutes + 1)
    Route.inOrder(HuggingFaceException.unwrapping(keys.collect()).map(row => router.routeOf(row.getString(0))))
  }

  /**
   * The stored columns, and after them those to sort by: the route's key, the partition values and the row's position.
   *
   * @param partitionings
   *   the columns that rows are partitioned by, each list with its routes; for none, it holds for all routes
   */
  def sortable(router: Router, partitionings: Seq[(Seq[String], Seq[Route])]): DataFrame = {
    val partitionValues = for ((columns, routes) <- partitionings; column <- columns) yield {
      val value = col(nameAt(storedPositions(schema.fieldIndex(column))))
      if (routes.isEmpty) value else when(col(Key).isin(routes.map(router.keyOf): _*), value)
    }
    val named = partitionValues.zipWithIndex.map { case (value, index) => value.as(s"partition_$index") }
    val position = monotonically_increasing_id().as("position")
    withKeys(router).select((storedColumns :+ col(Key)) ++ named :+ position: _*)
  }

  private def storedColumns: Seq[Column] = storedPositions.map(position => col(nameAt(position)))

  private def withKeys(router: Router): DataFrame = {
    def valuesOf(column: Option[String]): Column = column.flatMap(positionIn(whole, _)) match {
      case Some(position) => col(nameAt(position))
      case None => lit(null).cast(StringType)
    }
    // Spark would repeat a deterministic function in the filter, and with it all that computes the routing columns.
    val route = udf(router, StringType).asNondeterministic().withName("route")
    numbered
      .select(col("*"), route(valuesOf(options.configColumn), valuesOf(options.splitColumn)).as(Key))
      .filter(col(Key).isNotNull)
  }

  private def refuseRoutingColumns(subject: String, names: Seq[String]): Unit =
    for (name <- names if positionIn(whole, name).exists(routing.contains)) throw RouteErrors.notStored(subject, name)
}

private object RoutedRows {
  val Key = "route"

  private def nameAt(position: Int): String = s"column_$position"

  private def positionIn(rows: DataFrame, name: String): Option[Int] = {
    val names = rows.columns
    names.indices.find(names(_) == name).orElse(names.indices.find(names(_).equalsIgnoreCase(name)))
  }
}
