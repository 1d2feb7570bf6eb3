package io.github.sparkhf.types

import org.apache.spark.sql.types._

import io.github.sparkhf.common.Times
import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.types.Cast.Keep
import io.github.sparkhf.types.DType._

/**
 * The table of conversions for every read, write and export. It gives what `datasets` gives, except that a value which
 * would change is a [[Misfit]].
 *
 * `isDeclared` says that the user or the dataset's author chose the target. Only then may a fraction be rounded to the
 * nearest float, the text `007` be a number, or a number be a count of time units.
 */
object Casts {

  /** Nothing if no value of the one type fits the other. */
  def between(from: DType, to: DType, isDeclared: Boolean): Option[Cast] =
    PartialFunction.condOpt[(DType, DType), Cast]((from, to)) {
      case _ if from == to => Keep
      case (_, Null) => Cast.Boxed(_ => throw new Misfit("a value is not null"))
      case (_: Text, _: Text) | (_: Text | _: Bytes | _: FixedBytes, _: Bytes) => Keep
      case (_: Bytes | _: FixedBytes, _: Text) => Cast.fromBytes(Utf8.checked)
      case (_: Text | _: Bytes | _: FixedBytes, FixedBytes(width)) =>
        Cast.fromBytes { bytes =>
          if (bytes.numBytes == width) bytes else throw new Misfit(s"a value has ${bytes.numBytes} bytes, not $width")
        }

      case (Bool | _: Numeric, Bool | _: Numeric) => NumberCasts.between(from, to, isDeclared)
      case (_: Text, Bool | _: Numeric) => NumberCasts.fromText(to, isDeclared)
      case (Bool | _: Numeric, _: Text) => Cast.toText(NumberCasts.text(from))

      case (a: Temporal, b: Temporal) if TimeCasts.areAlike(a, b) => TimeCasts.between(a, b)
      case (_: Whole, time: Temporal) if isDeclared =>
        NumberCasts.between(from, Whole(time.bits), isDeclared).andThen(TimeCasts.fromCount(time))
      case (time: Temporal, _: Whole) if isDeclared => NumberCasts.between(Whole(time.bits), to, isDeclared)
      case (_: Text, _: Duration) if isDeclared => NumberCasts.fromText(Whole(64), isDeclared)
      case (_: Text, time: Temporal) if !time.isInstanceOf[Duration] => TimeCasts.fromText(time)
      case (time: Temporal, _: Text) if isDeclared || !time.isInstanceOf[Duration] => TimeCasts.toText(time)
    }

  /** To a feature that is stored as a scalar. */
  def toFeature(from: DType, feature: Feature, isDeclared: Boolean): Option[Cast] = (from, feature) match {
    case (_, Feature.Value(dtype)) => between(from, dtype, isDeclared)
    case (_: Text, Feature.ClassLabel(names)) => Some(Cast.fromText(new Labels(names).ofText))
    case (Bool | _: Numeric, Feature.ClassLabel(names)) =>
      between(from, Whole(64), isDeclared).map(_.andThen(Cast.Numbers(new Labels(names).checked)))
    case (Bool | _: Numeric | _: Text, named: Feature.Named) if named.isJson =>
      between(from, Text(), isDeclared).map(_.andThen(Cast.fromBytes(JsonText.checked)))
    case _ => None
  }

  /** For reads: through the column's feature, if it has one, to the values of its Spark type. */
  def toSpark(from: DType, wanted: DataType, feature: Option[Feature], isDeclared: Boolean): Option[Cast] =
    from match {
      // Spark's timestamps end at microseconds, whatever the feature's unit.
      case _: Text if isTimestamp(wanted) =>
        Some(Cast.fromText(text => Misfit.unlessDone(Misfit(text, of(wanted).get))(Times.parseMicros(text))))
      case _ =>
        for {
          target <- feature.orElse(of(wanted).map(Feature.Value(_)))
          dtype <- FeatureTypes.dtypeOf(target)
          cast <- toFeature(from, target, isDeclared)
        } yield cast.andThen(present(dtype))
    }

  /** From a dtype to its `inSpark`. This alone may change a value: nanoseconds are rounded down. */
  def present(dtype: DType): Cast = (dtype, dtype.inSpark) match {
    case (own: Temporal, shown: Temporal) if own.unit.nanos < shown.unit.nanos =>
      val step = shown.unit.nanos / own.unit.nanos
      Cast.Numbers(Math.floorDiv(_, step))
    case (_, shown) => between(dtype, shown, isDeclared = false).getOrElse(Keep)
  }

  /** Whether Spark's values of the one type are those of the other as they stand, which also keeps their order. */
  def keepsValues(from: DataType, to: DataType): Boolean = (from, to) match {
    case (StringType | BinaryType, _: StringType | BinaryType) => true
    case (a: DecimalType, b: DecimalType) =>
      a.scale == b.scale && a.precision <= b.precision && Values.areBytes(a) == Values.areBytes(b)
    case (_: DayTimeIntervalType, _: DayTimeIntervalType) => true
    case _ if isTimestamp(from) => isTimestamp(to)
    case _ => from == to || Integers.contains(from) && Integers.indexOf(from) < Integers.indexOf(to)
  }

  /** The integer types from narrow to wide. */
  val Integers: Seq[DataType] = Seq(ByteType, ShortType, IntegerType, LongType)

  def isTimestamp(dataType: DataType): Boolean = dataType == TimestampType || dataType == SparkTypes.timestampNtz
}
