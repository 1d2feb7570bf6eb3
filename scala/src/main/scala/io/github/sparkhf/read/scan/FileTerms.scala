package io.github.sparkhf.read.scan

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types._

import io.github.sparkhf.compat.SparkPredicate
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.FilterValues

/**
 * Judges a file by the terms of a filter that read only what all its rows share, such as `year(day) = 2024` on a folder
 * or `_metadata.config RLIKE '-en$'`. Lives on the driver.
 */
private final class FileTerms(terms: Seq[SparkPredicate], readSchema: StructType, metadataName: String) {
  private val tests = mutable.Map.empty[Set[String], InternalRow => Boolean]

  /** @param metadata the fields of `_metadata` but the row's index */
  def pass(bounds: => Map[String, Bounds], metadata: => Map[String, Any]): Boolean = terms.isEmpty || synchronized {
    val shared = readSchema.fields.map { field =>
      if (isMetadata(field.name)) {
        val names = field.dataType.asInstanceOf[StructType].fieldNames
        Some(new GenericInternalRow(names.map(metadata.getOrElse(_, null): Any)))
      } else bounds.get(field.name).flatMap(onlyValue(_, field.dataType))
    }
    val known = readSchema.fieldNames.zip(shared).collect { case (name, Some(_)) => name }.toSet
    val test = tests.getOrElseUpdate(known, SparkPredicate.compile(terms.filter(readsOnly(known)), readSchema))
    test(new GenericInternalRow(shared.map(_.getOrElse(null): Any)))
  }

  private def isMetadata(column: String): Boolean = column == metadataName

  private def readsOnly(known: Set[String])(term: SparkPredicate): Boolean =
    term.fits(readSchema) && term.paths.forall { path =>
      if (isMetadata(path.head)) path.lift(1).exists(_ != Provenance.RowIndex) else known(path.head)
    }

  /** Equal bounds do not tell the sign of a zero or the scale of a decimal. */
  private def onlyValue(bounds: Bounds, dataType: DataType): Option[Any] = dataType match {
    case _ if bounds == Bounds.OnlyNull => Some(null)
    case FloatType | DoubleType | _: DecimalType => None
    case _ => bounds.min.filter(bounds == Bounds.exactly(_)).map(FilterValues.toSpark(_, dataType))
  }
}
