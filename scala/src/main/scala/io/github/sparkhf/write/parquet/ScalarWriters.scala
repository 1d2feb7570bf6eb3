package io.github.sparkhf.write.parquet

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.types.DType._
import io.github.sparkhf.types._

/** Writers of the non-null values of one leaf column. */
private object ScalarWriters {

  /**
   * @param onMisfit
   *   if given, a value that the feature does not allow is written all the same, where the file's type can hold it
   */
  def of(scalar: ValuePlan.Scalar, column: ColumnBuffer, onMisfit: Option[() => Unit]): ValueWriter = {
    val stored = FileTypes.storedAs(scalar)
    val isUnchanged = scalar.source == stored && scalar.cast == Cast.Keep
    stored match {
      // Most values are numbers that need no cast, so these skip the reader.
      case Whole(64, _) if isUnchanged => (from, at, level) => column.addLong(from.getLong(at), level)
      case Whole(32, _) if isUnchanged => (from, at, level) => column.addInt(from.getInt(at), level)
      case Floating(64) if isUnchanged => (from, at, level) => column.addDouble(from.getDouble(at), level)
      case Floating(32) if isUnchanged => (from, at, level) => column.addFloat(from.getFloat(at), level)
      case _ => writer(stored, reader(scalar, stored, onMisfit), column)
    }
  }

  private def reader(scalar: ValuePlan.Scalar, stored: DType, onMisfit: Option[() => Unit]): ScalarReader = {
    def toStored(from: DType): Cast = Casts.between(from, stored, isDeclared = false).get
    val holdsAny = scalar.source.getClass == stored.getClass
    onMisfit match {
      case Some(tolerate) if holdsAny =>
        scalar.read.through(onlyChecking(scalar.cast, tolerate).andThen(toStored(scalar.source)), stored)
      case _ => scalar.converted.through(toStored(scalar.dtype), stored)
    }
  }

  private def onlyChecking(cast: Cast, tolerate: () => Unit): Cast = cast match {
    case Cast.Keep => cast
    case Cast.Numbers(change) =>
      Cast.Numbers { number =>
        try change(number)
        catch { case _: Misfit => tolerate() }
        number
      }
    case Cast.Boxed(change) =>
      Cast.Boxed { value =>
        try change(value)
        catch { case _: Misfit => tolerate() }
        value
      }
  }

  private def writer(stored: DType, reader: ScalarReader, column: ColumnBuffer): ValueWriter = (stored, reader) match {
    case (exact: Exact, _) =>
      val width = FileTypes.decimalWidth(exact.precision)
      (from, at, level) =>
        column.addBytes(UTF8String.fromBytes(ScalarReader.decimalBytes(reader.boxed(from, at), width)), level)
    case (_, read: BytesReader) => (from, at, level) => column.addBytes(read(from, at), level)
    case (Bool, read: NumberReader) => (from, at, level) => column.addBoolean(read(from, at) != 0, level)
    case (Floating(32), read: NumberReader) =>
      (from, at, level) => column.addFloat(Values.toFloat(read(from, at)), level)
    case (Floating(_), read: NumberReader) =>
      (from, at, level) => column.addDouble(Values.toDouble(read(from, at)), level)
    case (_, read: NumberReader) =>
      if (FileTypes.isLong(stored)) (from, at, level) => column.addLong(read(from, at), level)
      else (from, at, level) => column.addInt(read(from, at).toInt, level)
  }
}
