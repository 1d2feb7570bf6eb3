package io.github.sparkhf.write.shortcut

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.rewrite.ColumnPlan

/**
 * Which of a write's columns continue a stored one, and which are computed.
 *
 * @param sources
 *   for each written column, the column of the query's table whose values it has
 * @param features
 *   those of the written files, in their order
 */
private final class ColumnOrigins(
    stored: StructType,
    written: StructType,
    sources: Seq[Option[String]],
    features: Features
) {

  /** From a written column to the stored one. If a column is written twice, one of the two counts as computed. */
  private val continued: Map[String, String] = {
    val storedNames = stored.names.toSet
    val pairs = written.names.toSeq.zip(sources).collect { case (name, Some(old)) if storedNames(old) => name -> old }
    val writtenAs = pairs.groupBy { case (_, old) => old }
    writtenAs.map { case (old, copies) => if (copies.contains(old -> old)) old -> old else copies.head }
  }

  /** Positions among the written columns. */
  val computed: Seq[Int] = written.indices.filterNot(position => continued.contains(written(position).name))

  def changesColumns: Boolean =
    features.names != stored.names.toSeq || features.names.exists(name => !continued.get(name).contains(name))

  /** Whether the column keeps its name, its values and its feature. */
  def isUnchanged(name: String): Boolean =
    continued.get(name).contains(name) && features.get(name) == FeatureTypes.featuresOf(stored).get(name)

  def kept: KeptColumns = {
    val byOldName = features.fields.flatMap { case (name, feature) => continued.get(name).map(_ -> feature) }
    new KeptColumns(stored, Features(byOldName))
  }

  def plan: ColumnPlan = {
    val moved = written.names.filterNot(name => continued.get(name).contains(name))
    ColumnPlan(written, computed.map(written(_).name), moved.map(name => Seq(name) -> continued.get(name)).toMap)
  }
}
