package io.github.sparkhf.dataset

import io.github.sparkhf.errors.DatasetErrors

/** One term of a split expression: a split, or a slice of it. */
final case class SplitSlice(
    split: String,
    from: Option[Long] = None,
    to: Option[Long] = None,
    inPercent: Boolean = false,
    dropRemainder: Boolean = false
) {

  /** If so, the rows need not be counted. */
  def isWhole: Boolean = from.isEmpty && to.isEmpty && !dropRemainder

  /** How many rows it takes of a split that has about so many. */
  def estimatedRows(rows: Long): Long = {
    val (first, until) = copy(dropRemainder = false).range(rows)
    until - first
  }

  /** The first row and the row after the last, in a split of so many rows. */
  def range(rows: Long): (Long, Long) = {
    if (dropRemainder && rows < 100)
      throw DatasetErrors.tooFewRowsToRound(split, rows)
    def row(bound: Long): Long = {
      val offset =
        if (!inPercent) bound else if (dropRemainder) bound * (rows / 100) else math.rint(bound * rows / 100.0).toLong
      if (offset < 0) math.max(rows + offset, 0) else math.min(offset, rows)
    }
    val first = from.fold(0L)(row)
    (first, math.max(first, to.fold(rows)(row)))
  }
}

/** The `split` option: `train`, `train[:10%]`, `train[100:200]+test`, `all`. */
object SplitExpression {
  private val Bound = """\s*(?:(-?\d[\d_]{0,17})(%)?)?\s*"""
  private val Term = s"""([^\\[\\]()]+)(?:\\[$Bound:$Bound\\])?(?:\\((closest|pct1_dropremainder)\\))?""".r

  /** The terms in order. `all` stands for every one of `splitNames`, unless a split has that name. */
  def parse(expression: String, splitNames: Seq[String]): Seq[SplitSlice] =
    if (expression == "all" && !splitNames.contains("all")) splitNames.map(SplitSlice(_))
    else expression.split("\\+", -1).toVector.map(term => slice(term.trim, expression))

  /** Whether `datasets` takes this as the name of a split. */
  def isValidName(name: String): Boolean = name.split("\\.", -1).forall(_.matches("(?U)\\w+"))

  private def slice(term: String, expression: String): SplitSlice = {
    def refuse(reason: String): Nothing = throw DatasetErrors.malformedSplit(expression, reason)
    term match {
      case Term(name, fromText, fromPercent, toText, toPercent, rounding) =>
        val Seq(from, to) = Seq(fromText, toText).map(Option(_).map(_.replace("_", "").toLong)): @unchecked
        val inPercent = fromPercent != null || toPercent != null
        if (inPercent && (from ++ to).exists(_.abs > 100)) refuse("a percentage lies between -100 and 100")
        if (!inPercent && rounding != null) refuse("only percentages are rounded")
        SplitSlice(name, from, to, inPercent, rounding == "pct1_dropremainder")
      case _ => refuse(s"'$term' is neither a name nor a slice")
    }
  }
}
