package io.github.sparkhf.formats.parquet

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types._

import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.FilterValues
import io.github.sparkhf.formats.api.Aggregate.Count
import io.github.sparkhf.formats.api.Aggregate.Extreme
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Casts

/** Parquet files as one row of aggregates for each part. */
private final class Summaries(rows: ParquetReader, target: TargetSchema, aggregates: Seq[Aggregate])
    extends FormatReader {

  override val schema: StructType = StructType(aggregates.map(_.output))

  override def isSplittable(file: DataFile): Boolean = true

  // Most writers do not vouch for the ends of texts, so expect to read those.
  override def share(columns: StructType): Double =
    rows.share(Summaries.inputs(aggregates.filter(a => Set[DataType](StringType, BinaryType)(a.output.dataType))))

  override def expansion(columns: StructType): Double = 0.0

  override def decoder(request: ScanRequest): Decoder =
    new SummaryDecoder(aggregates, target, rows.decoder(ScanRequest(new StructType(), Condition.Always, None, false)))
}

private object Summaries {

  /** To Spark NaN is the largest number and statistics leave it out. They also blur the sign of zero. */
  def mayAnswer(aggregate: Aggregate): Boolean =
    aggregate.input.forall(c => FilterValues.getter(c.dataType).nonEmpty) &&
      aggregate.output.dataType != FloatType && aggregate.output.dataType != DoubleType

  def inputs(aggregates: Seq[Aggregate]): StructType = StructType(aggregates.flatMap(_.input).distinct)
}

/** Answers from the footer where that is exact, and reads the part's other columns. Travels to executors. */
private final class SummaryDecoder(aggregates: Seq[Aggregate], target: TargetSchema, rows: ParquetDecoder)
    extends Decoder {

  override def lookahead: Int = rows.lookahead

  override def prepare(part: FilePart, input: PartInput): PreparedPart = {
    val totals = aggregates.map(new Total(_)).toArray
    val unanswered = rows.footer(part.file, input) match {
      case Some(footer) =>
        val projection = new Projection(footer.schema, Summaries.inputs(aggregates), target, part.file.path)
        totals.filterNot(answer(_, footer, projection, footer.groupsIn(part)))
      case None => Array.empty[Total]
    }
    val columns = Summaries.inputs(unanswered.toSeq.map(_.aggregate))
    val scan = if (columns.isEmpty) None else Some(rows.reading(columns).prepare(part, input))
    () => {
      val feeds = unanswered.map(total => total.feed(columns.fieldIndex(total.aggregate.input.get.name)))
      for (prepared <- scan; row <- prepared.rows()) feeds.foreach(_(row))
      Iterator.single(new GenericInternalRow(totals.map(_.result)))
    }
  }

  /** Leaves the total as it was, unless every row group gives its share. */
  private def answer(total: Total, footer: Footer, projection: Projection, groups: Seq[RowGroup]): Boolean = {
    val shares: Seq[Option[Any]] = total.aggregate.input match {
      case None => groups.map(group => Some(group.rows))
      case Some(column) =>
        projection.nodeAt(List(column.name)) match {
          case None => Nil
          case Some(leaf: SchemaNode.Leaf) if Casts.keepsValues(leaf.kind.sparkType, column.dataType) =>
            val bounds = new ColumnBounds(footer, leaf, isNested = false)
            groups.map(stated(total.aggregate, bounds, _))
          case _ => Seq(None)
        }
    }
    val isAnswered = shares.forall(_.nonEmpty)
    if (isAnswered) shares.flatten.filter(_ != null).foreach(total.add)
    isAnswered
  }

  /** The aggregate of one row group, which may be null. */
  private def stated(aggregate: Aggregate, bounds: ColumnBounds, group: RowGroup): Option[Any] = aggregate match {
    case _: Count => bounds.nulls(group).map(group.rows - _)
    case _ if bounds.of(group) == Bounds.OnlyNull => Some(null)
    case Extreme(_, isMax) => bounds.extreme(group, isMax)
  }
}

/** The running value of an aggregate, as one of the [[FilterValues]]. */
private final class Total(val aggregate: Aggregate) {
  private var count = 0L
  private var extreme: Any = _

  def add(share: Any): Unit = aggregate match {
    case _: Count => count += share.asInstanceOf[Long]
    case Extreme(_, isMax) =>
      def isFurther = if (isMax) FilterValues.ordering.gt(share, extreme) else FilterValues.ordering.lt(share, extreme)
      if (extreme == null || isFurther) extreme = InternalRow.copyValue(share)
  }

  /** Adds rows that hold the aggregate's column at this position. */
  def feed(position: Int): InternalRow => Unit = aggregate match {
    case _: Count => row => if (!row.isNullAt(position)) count += 1
    case Extreme(column, _) =>
      val get = FilterValues.getter(column.dataType).get
      row => if (!row.isNullAt(position)) add(get(row, position))
  }

  def result: Any = aggregate match {
    case _: Count => count
    case Extreme(column, _) => FilterValues.toSpark(extreme, column.dataType)
  }
}
