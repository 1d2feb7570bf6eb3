package io.github.sparkhf.read.scan

import org.apache.spark.sql.connector.expressions.Expression
import org.apache.spark.sql.connector.expressions.NamedReference
import org.apache.spark.sql.connector.expressions.aggregate._
import org.apache.spark.sql.types.StructField

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api.Aggregate

private object Aggregates {

  /** The dataset as one row of partial results for each part, if its formats can do better than give every row. */
  def summarize(union: DatasetUnion, aggregation: Aggregation): Option[DatasetUnion] = {
    val members = union.members.flatMap(summarize(_, aggregation))
    if (members.size < union.members.size) None
    else Some(new DatasetUnion(members, members.head.schema, union.snapshots, union.isSingle))
  }

  private def summarize(dataset: LoadedDataset, aggregation: Aggregation): Option[LoadedDataset] = {
    def column(expression: Expression): Option[StructField] = expression match {
      case name: NamedReference if name.fieldNames.length == 1 => dataset.schema.find(_.name == name.fieldNames.head)
      case _ => None
    }
    val aggregates: Vector[Option[Aggregate]] = aggregation.aggregateExpressions.toVector.map {
      case _: CountStar => Some(Aggregate.Count(None))
      case count: Count if !count.isDistinct => column(count.column).map(field => Aggregate.Count(Some(field)))
      case min: Min => column(min.column).map(Aggregate.Extreme(_, isMax = false))
      case max: Max => column(max.column).map(Aggregate.Extreme(_, isMax = true))
      case _ => None
    }
    val coversFiles = aggregation.groupByExpressions.isEmpty && dataset.filter == Condition.Always && !dataset.isSliced
    if (!coversFiles || aggregates.isEmpty || aggregates.contains(None)) None
    else dataset.reader.summarized(aggregates.flatten).map(reader => dataset.copy(reader, reader.schema))
  }
}
