package io.github.sparkhf.common

import java.time.Instant
import java.time.LocalDate
import java.time.LocalTime
import java.time.ZoneOffset
import java.time.format.DateTimeFormatter
import java.time.format.DateTimeFormatterBuilder
import java.time.temporal.TemporalQueries

/** Times in the unit that Spark stores: microseconds since 1970. */
object Times {
  val MicrosPerDay: Long = 86400L * 1000000

  private val Iso = new DateTimeFormatterBuilder()
    .append(DateTimeFormatter.ISO_LOCAL_DATE)
    .appendPattern("[['T'][' ']")
    .append(DateTimeFormatter.ISO_LOCAL_TIME)
    .appendPattern("[XXX][X]]")
    .toFormatter

  def micros(time: Instant): Long =
    Math.addExact(Math.multiplyExact(time.getEpochSecond, 1000000L), time.getNano / 1000L)

  /** An ISO date with an optional time and offset; without an offset it is UTC. Throws on other text. */
  def parseMicros(text: String): Long = {
    val parsed = Iso.parse(text)
    val time = Option(parsed.query(TemporalQueries.localTime)).getOrElse(LocalTime.MIDNIGHT)
    val offset = Option(parsed.query(TemporalQueries.offset)).getOrElse(ZoneOffset.UTC)
    micros(LocalDate.from(parsed).atTime(time).toInstant(offset))
  }
}
