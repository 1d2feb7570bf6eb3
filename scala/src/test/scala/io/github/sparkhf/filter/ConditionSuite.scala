package io.github.sparkhf.filter

import scala.util.Random

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.sources._
import org.apache.spark.sql.types.StructType

class ConditionSuite extends munit.FunSuite {
  private val schema = StructType.fromDDL("`a.b` long")
  private val name = "`a.b`"
  private val random = new Random(5)

  private def number(): Long = random.nextInt(6).toLong

  /** A filter, and its truth under SQL's three-valued logic. */
  private def anyFilter(depth: Int): (Filter, Option[Long] => Option[Boolean]) = {
    val (n, m) = (number(), number())
    lazy val ((left, isLeft), (right, isRight)) = (anyFilter(depth - 1), anyFilter(depth - 1))
    def either(decisive: Boolean)(x: Option[Long]) =
      if (Seq(isLeft(x), isRight(x)).contains(Some(decisive))) Some(decisive) else isLeft(x).flatMap(_ => isRight(x))
    random.nextInt(if (depth == 0) 8 else 16) match {
      case 0 => (EqualTo(name, n), _.map(_ == n))
      case 1 => (LessThan(name, n), _.map(_ < n))
      case 2 => (LessThanOrEqual(name, n), _.map(_ <= n))
      case 3 => (GreaterThan(name, n), _.map(_ > n))
      case 4 => (GreaterThanOrEqual(name, n), _.map(_ >= n))
      case 5 => (In(name, Array(n, m)), _.map(Set(n, m)))
      case 6 => (IsNull(name), x => Some(x.isEmpty))
      case 7 => (EqualNullSafe(name, n), x => Some(x.contains(n)))
      case 8 | 9 | 10 => (And(left, right), either(decisive = false))
      case 11 | 12 | 13 => (Or(left, right), either(decisive = true))
      case _ => (Not(left), isLeft(_).map(!_))
    }
  }

  test("a row passes exactly when SQL says so, and bounds never hide such a row") {
    for (_ <- 1 to 5000) {
      val (filter, truth) = anyFilter(3)
      val condition = SparkFilters.toCondition(filter, schema)
      val values = Seq.fill(1 + random.nextInt(3))(Some(number()).filter(_ => random.nextInt(5) > 0))
      val passing = values.filter(truth(_).contains(true))
      assertEquals(
        values.filter(x => new RowFilter(condition, schema).apply(InternalRow(x.getOrElse(null)))),
        passing,
        filter
      )

      val sorted = values.flatten.sorted
      val bounds = Bounds(sorted.headOption, sorted.lastOption, sorted.nonEmpty, values.contains(None), hasNaN = false)
      assert(passing.isEmpty || condition.mayMatch(_ => bounds), filter)
    }
  }

  test("bounds rule out what lies outside them") {
    val bounds = Bounds(Some(10L), Some(20L), hasValue = true, hasNull = false, hasNaN = false)
    for (filter <- Seq(EqualTo(name, 9L), GreaterThan(name, 20L), In(name, Array(1L, 30L)), IsNull(name)))
      assert(!SparkFilters.toCondition(filter, schema).mayMatch(_ => bounds), filter)
  }
}
