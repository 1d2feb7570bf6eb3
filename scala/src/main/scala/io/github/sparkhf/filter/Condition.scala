package io.github.sparkhf.filter

/**
 * A filter with its negations pushed into the tests. One evaluation serves rows, pages, row groups and files: each is
 * described by the [[Bounds]] of its values, and for a single row the answer is exact. Travels to executors.
 */
sealed trait Condition extends Serializable {
  import Condition._

  def fold[A](always: A, test: Test => A)(and: (A, A) => A, or: (A, A) => A): A = this match {
    case Always => always
    case And(left, right) => and(left.fold(always, test)(and, or), right.fold(always, test)(and, or))
    case Or(left, right) => or(left.fold(always, test)(and, or), right.fold(always, test)(and, or))
    case leaf: Test => test(leaf)
  }

  /** The same condition with each test replaced. `Always` in a test's place lets more rows pass, never fewer. */
  def mapTests(replace: Test => Condition): Condition = fold[Condition](Always, replace)(_.and(_), _.or(_))

  /** Without the tests on these top-level columns. */
  def ignoring(isIgnored: String => Boolean): Condition =
    mapTests(test => if (isIgnored(test.column.head)) Always else test)

  /** False only if no row within the bounds passes. */
  def mayMatch(bounds: ColumnPath => Bounds): Boolean = this match {
    case Always => true
    case And(left, right) => left.mayMatch(bounds) && right.mayMatch(bounds)
    case Or(left, right) => left.mayMatch(bounds) || right.mayMatch(bounds)
    case leaf: Test => leaf.admits(bounds(leaf.column))
  }

  def columns: Set[ColumnPath] = fold[Set[ColumnPath]](Set.empty, test => Set(test.column))(_ ++ _, _ ++ _)

  /** The terms that a row must all pass. */
  def conjuncts: Seq[Condition] = this match {
    case Always => Nil
    case And(left, right) => left.conjuncts ++ right.conjuncts
    case _ => Seq(this)
  }

  def onlyDropsNulls: Boolean = this match {
    case test: Test => test.values == ValueSet.All && test.passesNaN
    case _ => false
  }

  def and(other: Condition): Condition = if (this == Always) other else if (other == Always) this else And(this, other)

  def or(other: Condition): Condition = if (this == Always || other == Always) Always else Or(this, other)
}

object Condition {

  /** The names from a top-level column down through struct fields. */
  type ColumnPath = List[String]

  /** Also stands for any filter that we cannot judge. */
  case object Always extends Condition

  final case class And(left: Condition, right: Condition) extends Condition

  final case class Or(left: Condition, right: Condition) extends Condition

  /** Passes the values in a set, and nulls and NaN if it says so: Spark and pyarrow differ on those. */
  final case class Test(column: ColumnPath, values: ValueSet, passesNull: Boolean, passesNaN: Boolean)
      extends Condition {
    def admits(bounds: Bounds): Boolean = {
      def admitsAValue = bounds.hasValue && values.overlaps(bounds.min, bounds.max)
      passesNull && bounds.hasNull || passesNaN && bounds.hasNaN || admitsAValue
    }
  }

  /** Joins in a balanced tree, so that thousands of terms do not exhaust the stack. */
  def join(terms: Seq[Condition], operator: (Condition, Condition) => Condition): Condition =
    if (terms.size <= 1) terms.headOption.getOrElse(Always)
    else {
      val (left, right) = terms.splitAt(terms.size / 2)
      operator(join(left, operator), join(right, operator))
    }
}

/** What is known of some values of a column. `min` and `max` are [[FilterValues]] that leave out nulls and NaN. */
final case class Bounds(min: Option[Any], max: Option[Any], hasValue: Boolean, hasNull: Boolean, hasNaN: Boolean)

object Bounds {
  val Unknown: Bounds = Bounds(None, None, hasValue = true, hasNull = true, hasNaN = true)
  val OnlyNull: Bounds = Bounds(None, None, hasValue = false, hasNull = true, hasNaN = false)

  def exactly(scalar: Any): Bounds = scalar match {
    case null => OnlyNull
    case number: Double if number.isNaN => Bounds(None, None, hasValue = false, hasNull = false, hasNaN = true)
    case _ => Bounds(Some(scalar), Some(scalar), hasValue = true, hasNull = false, hasNaN = false)
  }
}
