package io.github.sparkhf.common

import java.time.Instant
import java.time.LocalDateTime
import java.time.ZoneOffset
import java.time.format.DateTimeFormatter
import java.time.format.DateTimeFormatterBuilder
import java.time.format.ResolverStyle
import java.time.temporal.ChronoField
import java.time.temporal.TemporalQueries

/** Times in the unit that Spark stores: microseconds since 1970. */
object Times {
  val MicrosPerDay: Long = 86400L * 1000000

  private val Iso = new DateTimeFormatterBuilder()
    .append(DateTimeFormatter.ISO_LOCAL_DATE)
    .appendPattern("[['T'][' ']")
    .appendPattern("HH[:mm[:ss[")
    .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
    .appendPattern("]]][XXX][X]]")
    .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
    .parseDefaulting(ChronoField.MINUTE_OF_HOUR, 0)
    .toFormatter
    .withResolverStyle(ResolverStyle.STRICT)

  def micros(time: Instant): Long =
    Math.addExact(Math.multiplyExact(time.getEpochSecond, 1000000L), time.getNano / 1000L)

  /** An ISO date with an optional time and offset; without an offset it is UTC. Throws on other text. */
  def parseInstant(text: String): Instant = {
    val parsed = Iso.parse(text)
    val offset = Option(parsed.query(TemporalQueries.offset)).getOrElse(ZoneOffset.UTC)
    LocalDateTime.from(parsed).toInstant(offset)
  }

  def parseMicros(text: String): Long = micros(parseInstant(text))
}
