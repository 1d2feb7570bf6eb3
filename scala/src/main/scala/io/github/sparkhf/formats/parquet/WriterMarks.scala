package io.github.sparkhf.formats.parquet

import java.util.TimeZone

import scala.util.Try

import org.apache.parquet.format.ConvertedType
import org.apache.parquet.format.SchemaElement
import org.apache.parquet.format.Type
import org.apache.spark.sql.types.DateType
import org.apache.spark.sql.types.TimestampType

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.LegacyCalendar
import io.github.sparkhf.types.Conversion

/** What Spark and fastparquet note in a footer about the meaning of their values. */
final class WriterMarks(properties: Map[String, String]) {
  private lazy val pandasDurations: Set[String] = {
    val columns =
      properties.get("pandas").flatMap(text => Try(Json.parse(text)).toOption).toSeq.flatMap(_.path("columns").items)
    columns.filter(_.path("numpy_type").asText.startsWith("timedelta64")).map(_.path("name").asText).toSet
  }

  /** fastparquet stores a duration as a time of day in microseconds, however long it is. */
  def isDuration(element: SchemaElement): Boolean =
    element.getConverted_type == ConvertedType.TIME_MICROS && pandasDurations(element.getName)

  /** Whether Spark wrote the dates or times of this physical type in its legacy calendar. */
  def hasLegacyCalendar(stored: Type): Boolean = properties.get("org.apache.spark.version").exists { version =>
    if (stored == Type.INT96) version < "3.1.0" || properties.contains("org.apache.spark.legacyINT96")
    else version < "3.0.0" || properties.contains("org.apache.spark.legacyDateTime")
  }

  /** The type with its dates and times as Spark reads them, if Spark wrote them in its legacy calendar. */
  def inGregorianCalendar(kind: LeafType): LeafType = {
    val isLegacy = hasLegacyCalendar(kind.stored)
    kind.sparkType match {
      case DateType if isLegacy =>
        kind.copy(dtype = kind.dtype.inSpark, decode = kind.conversion.andThen(Conversion.numbers(LegacyCalendar.days)))
      case TimestampType if isLegacy =>
        val zone = properties.getOrElse("org.apache.spark.timeZone", TimeZone.getDefault.getID)
        // The two calendars disagree on old offsets of zones, so moving times may change their order.
        val moved = kind.conversion.andThen(Conversion.numbers(LegacyCalendar.micros(zone, _)))
        kind.copy(dtype = kind.dtype.inSpark, decode = moved, order = LeafType.Unordered)
      case _ => kind
    }
  }
}
