package io.github.sparkhf.compat

import org.apache.spark.sql.catalyst.util.RebaseDateTime

/** Moves days and times from the calendar of Spark 2, which is Julian before 1582, to the Gregorian one. */
object LegacyCalendar {
  def days(stored: Long): Long = RebaseDateTime.rebaseJulianToGregorianDays(stored.toInt).toLong

  def micros(timeZone: String, stored: Long): Long = RebaseDateTime.rebaseJulianToGregorianMicros(timeZone, stored)
}
