package io.github.sparkhf.read.scan

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.compat.SparkPredicate
import io.github.sparkhf.filter.Condition.ColumnPath
import io.github.sparkhf.filter.RowSample
import io.github.sparkhf.formats.api.EarlyTest
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.RowTest
import io.github.sparkhf.store.RowSpan

/**
 * What spares a scan the bytes of rows that the query drops.
 *
 * @param terms
 *   of the filter that Spark applies after the scan
 * @param sample
 *   which the scan must apply exactly, since Spark does not
 * @param spans
 *   the only rows to give of some files, by path, which it must apply exactly too
 */
final case class LateFilter(
    terms: Seq[SparkPredicate] = Nil,
    sample: Option[RowSample] = None,
    spans: Map[String, Seq[RowSpan]] = Map.empty
) {

  /** Whether rows are chosen by where they are stored. */
  def picksRows: Boolean = sample.nonEmpty || spans.nonEmpty

  /** Tells by its index whether a row of the file is chosen; nothing if all are. */
  def picksIn(path: String): Option[Long => Boolean] = {
    val inSpans = spans.get(path).map(all => (row: Long) => all.exists(span => span.start <= row && row < span.end))
    (sample.map(_.picksIn(path)), inSpans) match {
      case (Some(first), Some(second)) => Some(row => first(row) && second(row))
      case (first, second) => first.orElse(second)
    }
  }

  /** The share of the rows that the scan gives at most. */
  def fraction: Double = sample.fold(1.0)(_.fraction)

  /** Nothing, if the scan has a sample already or cannot tell where a row is stored without reading all before it. */
  def sampled(dataset: DatasetUnion, sample: RowSample): Option[LateFilter] =
    if (this.sample.nonEmpty || !dataset.members.forall(_.reader.indexesRows)) None
    // A sample picks rows by their file's path, so it would pick alike in members that share one.
    else if (dataset.membersSharePaths) None
    else Some(copy(sample = Some(sample)))
}

/** A [[LateFilter]] as decoders see it. Travels to executors. */
private final class LateTest(late: LateFilter, metadata: Option[ProvenanceColumn]) extends RowTest {

  override def early(columns: StructType, canAfford: Set[ColumnPath] => Boolean): Option[EarlyTest] = {
    val schema = StructType(metadata.map(_.column).toSeq ++ columns)
    def stored(terms: Seq[SparkPredicate]) =
      terms.flatMap(_.paths).filterNot(path => metadata.exists(_.column.name == path.head)).toSet

    // A row that is dropped after a term was passed over could hide that term's failure.
    var chosen = Vector.empty[SparkPredicate]
    var mayGoOn = true
    for (term <- late.terms if mayGoOn)
      if (term.fits(schema) && canAfford(stored(chosen :+ term))) chosen :+= term else mayGoOn = !term.mayFail

    val passesTerms = SparkPredicate.compile(chosen, schema)
    val indexAt = columns.size
    def in(part: FilePart): InternalRow => Boolean = {
      val passes: InternalRow => Boolean = metadata match {
        case None => passesTerms
        case Some(hidden) =>
          val join = hidden.joinedIn(part)
          row => passesTerms(join(row, if (hidden.hasRowIndex) row.getLong(indexAt) else 0L))
      }
      late.picksIn(part.file.path) match {
        case None => passes
        case Some(picks) => row => picks(row.getLong(indexAt)) && passes(row)
      }
    }
    if (chosen.isEmpty && !late.picksRows) None else Some(new EarlyTest(stored(chosen), in))
  }
}
