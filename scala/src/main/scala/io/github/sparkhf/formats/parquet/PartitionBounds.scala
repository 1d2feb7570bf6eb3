package io.github.sparkhf.formats.parquet

import java.math.{BigDecimal => JavaDecimal}
import java.time.Instant
import java.time.LocalDate

import scala.util.Try

import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Times
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Casts

/** What the folders of a file say of its columns, if the file is known to agree with them. */
private object PartitionBounds {

  /** @param mayCast whether the schema's types may be other than those that were written */
  def apply(file: DataFile, schema: StructType, mayCast: Boolean): Map[String, Bounds] =
    Partitions
      .values(file)
      .flatMap { case (column, value) =>
        schema
          .find(_.name == column)
          .map(field => column -> value.fold(Bounds.OnlyNull)(of(_, field.dataType, mayCast)))
      }
      .toMap

  private def of(text: String, dataType: DataType, mayCast: Boolean): Bounds = Try(dataType match {
    // A decimal or a time that is read as text is not spelt as its folder is.
    case StringType if !mayCast || !text.matches("[-+]?\\d.*") => Bounds.exactly(UTF8String.fromString(text))
    case BooleanType => Bounds.exactly(if (text.toBoolean) 1L else 0L)
    case DateType => Bounds.exactly(LocalDate.parse(text).toEpochDay)
    case _: DecimalType => Bounds.exactly(new JavaDecimal(text))
    case FloatType | DoubleType if text != "NaN" =>
      // Floats may be read as doubles.
      val ends = Seq(text.toDouble, text.toFloat.toDouble).sortWith(_ < _)
      Bounds(Some(ends.head), Some(ends.last), hasValue = true, hasNull = false, hasNaN = false)
    case _ if Casts.isTimestamp(dataType) => Bounds.exactly(Times.micros(Instant.parse(text)))
    case _ if Casts.Integers.contains(dataType) => Bounds.exactly(text.toLong)
    case _ => Bounds.Unknown
  }).getOrElse(Bounds.Unknown)
}
