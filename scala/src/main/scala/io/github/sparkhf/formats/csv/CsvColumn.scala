package io.github.sparkhf.formats.csv

import io.github.sparkhf.formats.csv.Cell._
import io.github.sparkhf.formats.parsing.SeenTypes
import io.github.sparkhf.formats.parsing.SeenTypes._
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature.Value

/** The kinds of cell in a column's first sample, and in later ones. */
private final case class CellKinds(first: Int, later: Int) {
  def and(other: CellKinds): CellKinds =
    if (only(first, NaN | NullWord)) other.copy(first = first | other.first)
    else copy(later = later | other.first | other.later)

  /** @param isPartial whether there are more rows, which may have a value of any kind if these have none */
  def feature(isPartial: Boolean): Feature = {
    val all = (first | later) & ~(NaN | NullWord)
    if (all == 0) Value(if (isPartial || ((first | later) & NullWord) != 0) "string" else "float64")
    else if (all == Bool) Value("bool")
    else if (only(all, Numbers)) SeenTypes.number(first, later).getOrElse(Value("string"))
    else if (only(all, Numbers & ~BeyondDouble | Infinite)) Value("float64")
    else Value("string")
  }
}

/**
 * What the samples hold in one column.
 *
 * @param withComma
 *   the kinds if files with semicolons write decimal commas here
 * @param spellings
 *   of its cells in those files
 * @param countsRows
 *   whether it is an index that only counts the rows of each file, from 0 or 1
 */
private final case class CsvColumn(
    name: String,
    withPoint: CellKinds,
    withComma: CellKinds,
    spellings: Int,
    countsRows: Boolean
) {
  def and(other: CsvColumn): CsvColumn = CsvColumn(
    name,
    withPoint.and(other.withPoint),
    withComma.and(other.withComma),
    spellings | other.spellings,
    countsRows && other.countsRows
  )

  def feature(mark: DecimalMark, isPartial: Boolean): Feature =
    if (mark == DecimalMark.Comma) withComma.feature(isPartial)
    else if (mark == DecimalMark.Unclear && (spellings & Spellings.Ambiguous) != 0) Value("string")
    // A `1.000` that was read with a point is not taken for the integer 1.
    else if ((spellings & Spellings.AmbiguousPoint) != 0) withPoint.and(CellKinds(Fraction, 0)).feature(isPartial)
    else withPoint.feature(isPartial)
}
