package io.github.sparkhf.types

import java.time.Instant
import java.time.LocalDate
import java.time.LocalTime
import java.time.ZoneOffset
import java.time.format.DateTimeFormatter

import io.github.sparkhf.common.Times
import io.github.sparkhf.types.DType._

/** The part of [[Casts]] that is about dates, times and durations. As in Arrow, a time without a zone is in UTC. */
private object TimeCasts {

  def areAlike(from: Temporal, to: Temporal): Boolean = (from, to) match {
    case (_: Date | _: Timestamp, _: Date | _: Timestamp) | (_: Duration, _: Duration) | (_: Time, _: Time) => true
    case _ => false
  }

  def between(from: Temporal, to: Temporal): Cast =
    if (to.isInstanceOf[Date]) rescale(from.unit, Days, to).andThen(rescale(Days, to.unit, to)).andThen(fromCount(to))
    else rescale(from.unit, to.unit, to)

  /** Checks a count of the type's own unit. */
  def fromCount(to: Temporal): Cast = {
    val perDay = Days.nanos / to.unit.nanos
    def only(isValid: Long => Boolean) = Cast.Numbers(count => if (isValid(count)) count else throw Misfit(count, to))
    to match {
      case _: Time => only(count => count >= 0 && count < perDay)
      case Date(32) => only(_.isValidInt)
      case Date(_) => only(_ % perDay == 0)
      case _ => Cast.Keep
    }
  }

  /** From ISO text. Digits alone are never a count: "2019" would become a moment in 1970. */
  def fromText(to: Temporal): Cast = {
    val ofSeconds = between(Timestamp(Seconds, None), to)
    val ofNanos = between(Timestamp(Nanos, None), to)
    Cast.fromText { text =>
      Misfit.unlessDone(Misfit(text, to)) {
        if (to.isInstanceOf[Time]) ofNanos(LocalTime.parse(text.trim).toNanoOfDay)
        else {
          val instant = Times.parseInstant(text.trim)
          val whole = ofSeconds(instant.getEpochSecond).asInstanceOf[Long]
          Math.addExact(whole, ofNanos(instant.getNano.toLong).asInstanceOf[Long])
        }
      }
    }
  }

  def toText(from: Temporal): Cast = {
    val nanos = from.unit.nanos
    val show: Long => String = from match {
      case _: Date => count => LocalDate.ofEpochDay(Math.floorDiv(count, Days.nanos / nanos)).toString
      case _: Time => count => DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(count * nanos))
      case _: Duration => _.toString
      case Timestamp(unit, zone) =>
        val digits = 3 * TimeUnits.indexOf(unit)
        val fraction = if (digits == 0) "" else "." + "S" * digits
        val pattern = "uuuu-MM-dd HH:mm:ss" + fraction + (if (zone.isDefined) "X" else "")
        val format = DateTimeFormatter.ofPattern(pattern).withZone(ZoneOffset.UTC)
        val perSecond = Seconds.nanos / nanos
        count => format.format(Instant.ofEpochSecond(count / perSecond, count % perSecond * nanos))
    }
    Cast.toText(count => Misfit.unlessDone(Misfit(count, from))(show(count.asInstanceOf[Long])))
  }

  private def rescale(from: TimeUnit, to: TimeUnit, target: DType): Cast =
    if (from == to) Cast.Keep
    else if (from.nanos > to.nanos) {
      val factor = from.nanos / to.nanos
      val limit = Long.MaxValue / factor
      Cast.Numbers { count =>
        if (count <= limit && count >= -limit) count * factor
        else throw new Misfit(s"a value is outside the range of ${target.name}")
      }
    } else {
      val step = to.nanos / from.nanos
      Cast.Numbers { count =>
        if (count % step == 0) count / step else throw new Misfit(s"a value is more precise than ${target.name}")
      }
    }
}
