package io.github.sparkhf.formats.api

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.filter.RowFilter

/**
 * What a query asks of its rows beyond a [[Condition]]. Rows that fail may be left out, or not. Travels to executors.
 */
trait RowTest extends Serializable {

  /** As much of the test as rows of these columns can answer from paths that the decoder can afford to read first. */
  def early(columns: StructType, canAfford: Set[ColumnPath] => Boolean): Option[EarlyTest]
}

/**
 * Judges rows before most of their bytes are fetched.
 *
 * @param paths
 *   all that it reads of a row, apart from its index. They pass over lists, and one that leads to no field asks only
 *   for the nulls and lengths along its way
 * @param in
 *   the test of a part's rows, for the task's thread alone
 */
final class EarlyTest(val paths: Set[ColumnPath], val in: FilePart => InternalRow => Boolean)

object EarlyTest {

  /** From the request's condition and its test. Nothing, if no term of them can be afforded. */
  def of(request: ScanRequest, canAfford: Set[ColumnPath] => Boolean): Option[EarlyTest] = {
    // Spark tests for nulls last, so to drop them here could hide a failure. The request's test has them in their turn.
    val condition = request.condition.conjuncts.filterNot(_.onlyDropsNulls).foldLeft[Condition](Condition.Always) {
      (chosen, term) => if (canAfford(chosen.columns ++ term.columns)) chosen.and(term) else chosen
    }
    val further = request.test.flatMap(_.early(request.columns, paths => canAfford(condition.columns ++ paths)))
    if (condition == Condition.Always) further
    else {
      val passes = new RowFilter(condition, request.columns)
      def in(part: FilePart): InternalRow => Boolean = further.map(_.in(part)) match {
        case Some(passesFurther) => row => passes(row) && passesFurther(row)
        case None => passes
      }
      Some(new EarlyTest(condition.columns ++ further.toSeq.flatMap(_.paths), in))
    }
  }
}
