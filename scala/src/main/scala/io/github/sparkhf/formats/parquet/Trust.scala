package io.github.sparkhf.formats.parquet

import org.apache.parquet.format.Type

/** How far the statistics of a column can be believed. */
sealed trait Trust

/** Writers put false statistics in footers, so each is believed only as far as it is known to be right. */
object Trust {

  /** Bounds, null counts and the page index are right. */
  case object Full extends Trust

  /** No value lies outside the bounds of its row group, though they may be too wide. */
  case object OuterBounds extends Trust

  case object Ignored extends Trust

  private val ParquetJava = """parquet-mr version 1\.(\d{1,4})\..*""".r
  private val ParquetCpp = """parquet-cpp version 1\.[45]\..*""".r
  private val Arrow = """parquet-cpp-arrow version (\d{1,4})\..*""".r

  // Polars multiplies null counts and misorders unsigned numbers and decimals. It and DuckDB give the bounds of a whole
  // enum, and the Rust library has misordered strings and decimals.
  private val RightForSignedIntegers = """(Polars|DuckDB|parquet-rs)\b.*""".r

  /**
   * @param createdBy
   *   the writer, as the footer names it
   * @param isNested
   *   whether the column is a field of a struct
   * @param mayBeDictionary
   *   whether it may have been written from an Arrow dictionary, such as a categorical of pandas
   */
  def of(createdBy: String, kind: LeafType, isNested: Boolean, mayBeDictionary: => Boolean): Trust = {
    val isSignedInteger = (kind.stored == Type.INT32 || kind.stored == Type.INT64) && kind.order == LeafType.Signed

    def ofArrow(major: Int): Trust =
      // A dictionary of strings got no null count before 6, and the bounds of only some of its values before 12.
      if (major < 12 && kind.stored == Type.BYTE_ARRAY && mayBeDictionary) Ignored
      // The nulls of a parent went uncounted.
      else if (major < 6 && isNested) OuterBounds
      else Full

    createdBy match {
      // Before 1.10, strings were ordered by signed bytes, and NaN spoilt the bounds of floats.
      case ParquetJava(minor) if minor.toInt >= 10 || minor.toInt >= 8 && isSignedInteger => Full
      case Arrow(major) => ofArrow(major.toInt)
      case ParquetCpp() => ofArrow(0)
      case RightForSignedIntegers(_) if isSignedInteger && !isNested => OuterBounds
      case _ => Ignored
    }
  }
}
