package io.github.sparkhf.formats.parsing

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

  /** A format's own kinds take the bits from here up. */
  final val FirstOwn = 1 << 7

  final val Numbers = Whole | Wide | Widest | WholeFraction | Fraction

  def only(kinds: Int, allowed: Int): Boolean = (kinds & ~allowed) == 0

  /** The kind of an integer that does not fit int64, if a decimal holds it. */
  def ofDigits(count: Int): Option[Int] = if (count <= 20) Some(Wide) else if (count <= 38) Some(Widest) else None

  /** `datasets` casts a later file's `3.0` to the integer type of the first, so that does not widen it. */
  def number(first: Int, later: Int): Value = {
    val all = first | later & ~WholeFraction
    if ((all & (Fraction | WholeFraction)) != 0) Value("float64")
    else if ((all & Widest) != 0) Value("decimal128(38, 0)")
    else if ((all & Wide) != 0) Value("decimal128(20, 0)")
    else Value("int64")
  }
}
