package io.github.sparkhf.formats.parsing

import java.math.MathContext
import java.math.{BigDecimal => JavaDecimal}

import io.github.sparkhf.types.Feature.Value

/** The kinds of value seen in a column, as bits, and the rule that makes a number type of them. */
object SeenTypes {
  final val Bool = 1
  final val Whole = 1 << 1

  /** Past int64, in up to 20 digits. */
  final val Wide = 1 << 2

  /** In up to 38 digits. */
  final val Widest = 1 << 3

  /** Such as `3.0`. */
  final val WholeFraction = 1 << 4
  final val Fraction = 1 << 5
  final val Text = 1 << 6

  /** Goes with the kind of an integer that a double would round, such as a long id. */
  final val BeyondDouble = 1 << 7

  /** A format's own kinds take the bits from here up. */
  final val FirstOwn = 1 << 8

  final val Numbers = Whole | Wide | Widest | WholeFraction | Fraction | BeyondDouble

  /** Longer text is no number. Arithmetic on millions of digits would take minutes. */
  final val MaxNumberLength = 1000

  private val DoubleDigits = 17

  def only(kinds: Int, allowed: Int): Boolean = (kinds & ~allowed) == 0

  /** The kind of an integer that does not fit int64, if a decimal holds it. */
  def ofDigits(count: Int): Option[Int] = if (count <= 20) Some(Wide) else if (count <= 38) Some(Widest) else None

  def fitsDouble(integer: Long): Boolean = integer.toDouble.toLong == integer && integer != Long.MaxValue

  /** For an integer past int64. JavaScript writes a large double as `123456789012345680000`, so that fits too. */
  def fitsDouble(integer: String): Boolean = integer.length <= MaxNumberLength && !integer.toDouble.isInfinite && {
    val (exact, nearest) = (new JavaDecimal(integer), new JavaDecimal(integer.toDouble))
    val digits = exact.stripTrailingZeros.precision
    def printsTheSame = digits <= DoubleDigits && nearest.round(new MathContext(digits)).compareTo(exact) == 0
    nearest.compareTo(exact) == 0 || printsTheSame
  }

  /**
   * The number type that holds them all, if there is one. `datasets` casts a later file's `3.0` to the integer type of
   * the first, so that does not widen it.
   */
  def number(first: Int, later: Int): Option[Value] = {
    val all = first | later & ~WholeFraction
    val needsDouble = (all & Fraction) != 0 || (all & WholeFraction) != 0 && (all & BeyondDouble) == 0
    if (needsDouble) { if ((all & BeyondDouble) == 0) Some(Value("float64")) else None }
    else if ((all & Widest) != 0) Some(Value("decimal128(38, 0)"))
    else if ((all & Wide) != 0) Some(Value("decimal128(20, 0)"))
    else Some(Value("int64"))
  }
}
