package io.github.sparkhf.types

import scala.util.control.NonFatal

import org.apache.spark.unsafe.types.UTF8String

/** Why a value does not fit its feature. Whoever catches it knows the column, and names it. */
final class Misfit(val reason: String) extends RuntimeException(reason, null, false, false)

object Misfit {
  def apply(value: Any, dtype: DType): Misfit = new Misfit(s"${quoted(value)} is not a value of ${dtype.name}")

  def quoted(value: Any): String = s"'${value.toString.take(100)}'"

  /** For work that only computes, so that any failure is the value's fault. */
  def unlessDone[A](misfit: => Misfit)(work: => A): A =
    try work
    catch { case NonFatal(_) => throw misfit }
}

/**
 * Changes one value, which is not null, from one [[DType]] to another, or throws a [[Misfit]]. A value is a `Long` or,
 * for text and all other bytes, a `UTF8String`.
 */
sealed trait Cast {
  import Cast._

  def apply(value: Any): Any = this match {
    case Keep => value
    case Numbers(change) => change(value.asInstanceOf[Long])
    case Boxed(change) => change(value)
  }

  def andThen(next: Cast): Cast = (this, next) match {
    case (Keep, _) => next
    case (_, Keep) => this
    case (Numbers(first), Numbers(second)) => Numbers(number => second(first(number)))
    case _ => Boxed(value => next(this(value)))
  }
}

object Cast {

  /** The value stays as it is, so callers can skip the cast. */
  case object Keep extends Cast

  /** From a long to a long, which callers can run without boxing. */
  final case class Numbers(change: Long => Long) extends Cast

  final case class Boxed(change: Any => Any) extends Cast

  def fromBytes(change: UTF8String => Any): Cast = Boxed(value => change(value.asInstanceOf[UTF8String]))

  def fromText(change: String => Any): Cast = Boxed(value => change(value.toString))

  def toText(show: Any => String): Cast = Boxed(value => UTF8String.fromString(show(value)))
}
