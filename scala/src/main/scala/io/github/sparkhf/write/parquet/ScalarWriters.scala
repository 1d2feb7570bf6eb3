package io.github.sparkhf.write.parquet

import java.math.{BigDecimal => JavaBigDecimal}
import java.nio.ByteBuffer

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.StoredTypes

/**
 * Writers of the non-null values of one leaf column. A feature may allow fewer values than the type it is stored as,
 * as `uint8` and class labels do; `misfit` hears of any other, since `datasets` would fail on it.
 */
private final class ScalarWriters(column: ColumnBuffer, name: String, misfit: String => Unit) {
  import ScalarWriters._

  /** Nothing if values of the type could change on their way into the feature. */
  def writer(source: DataType, feature: Feature): Option[ValueWriter] = feature match {
    case ClassLabel(names) if isText(source) => Some(labels(names))
    case ClassLabel(names) => integers(source, LongType, -1, names.size - 1L)
    case Value(dtype) => scalar(source, dtype, FeatureTypes.sparkType(feature))
    case _ => None
  }

  private def scalar(source: DataType, dtype: String, stored: DataType): Option[ValueWriter] = (source, stored) match {
    case (BooleanType, BooleanType) => Some((from, at, level) => column.addBoolean(from.getBoolean(at), level))
    case (_, ByteType | ShortType | IntegerType | LongType) =>
      if (dtype.startsWith("uint")) integers(source, stored, 0, (1L << dtype.drop(4).toInt) - 1)
      else integers(source, stored, Long.MinValue, Long.MaxValue)
    case (FloatType, FloatType) => Some((from, at, level) => column.addFloat(from.getFloat(at), level))
    case (FloatType, DoubleType) => Some((from, at, level) => column.addDouble(from.getFloat(at).toDouble, level))
    case (DoubleType, DoubleType) => Some((from, at, level) => column.addDouble(from.getDouble(at), level))
    case (IntegerType, DoubleType) => Some((from, at, level) => column.addDouble(from.getInt(at).toDouble, level))
    case (DateType, DateType) => Some((from, at, level) => column.addInt(from.getInt(at), level))
    case (_: DayTimeIntervalType, _) if dtype == "duration[us]" =>
      Some((from, at, level) => column.addLong(from.getLong(at), level))
    // Spark reads its own older timestamps (INT96) as times in UTC, and `datasets` as nanoseconds without a zone.
    case (TimestampType, _) if dtype == "timestamp[ns]" => Some(timestamps(dtype))
    case (`stored`, _) if dtype.startsWith("timestamp") => Some(timestamps(dtype))
    case (_, StringType) if isText(source) && dtype.contains("string") =>
      Some((from, at, level) => column.addBytes(from.getUTF8String(at).getByteBuffer, level))
    case (BinaryType, BinaryType) => Some(binaries(dtype))
    case (from: DecimalType, to: DecimalType)
        if from.scale <= to.scale && from.precision - from.scale <= to.precision - to.scale =>
      Some(decimals(from, to, unsigned = dtype == "uint64"))
    case _ => None
  }

  private def integers(source: DataType, stored: DataType, min: Long, max: Long): Option[ValueWriter] =
    Integers.get(source).filter(_ => source.defaultSize <= stored.defaultSize).map { read =>
      val isLong = stored == LongType
      (from, at, level) => {
        val value = read(from, at)
        if (value < min || value > max) misfit(s"$value is not between $min and $max")
        if (isLong) column.addLong(value, level) else column.addInt(value.toInt, level)
      }
    }

  private def labels(names: Seq[String]): ValueWriter = {
    val indices = names.map(UTF8String.fromString).zipWithIndex.toMap
    def unknown(label: UTF8String): Nothing = throw new HuggingFaceException(
      s"Column '$name' holds '${label.toString.take(100)}', but its class labels are " +
        s"${HuggingFaceException.choices(names)}. Correct the value or the labels."
    )
    (from, at, level) => {
      val label = from.getUTF8String(at)
      column.addLong(indices.getOrElse(label, unknown(label)).toLong, level)
    }
  }

  private def timestamps(dtype: String): ValueWriter = {
    val unit = dtype.stripPrefix("timestamp[").takeWhile(_.isLetter)
    val step = Map("s" -> 1000000L, "ms" -> 1000L).getOrElse(unit, 1L)
    val max = if (unit == "ns") Long.MaxValue / 1000 else Long.MaxValue
    (from, at, level) => {
      val micros = from.getLong(at)
      if (math.abs(micros) > max || step > 1 && micros % step != 0) misfit(s"a time does not fit $dtype")
      column.addLong(micros, level)
    }
  }

  private def binaries(dtype: String): ValueWriter = {
    val length = Some(dtype.filter(_.isDigit)).filter(_.nonEmpty).fold(-1)(_.toInt)
    (from, at, level) => {
      val bytes = from.getBinary(at)
      if (length >= 0 && bytes.length != length) misfit(s"a value has ${bytes.length} bytes and not $length")
      column.addBytes(ByteBuffer.wrap(bytes), level)
    }
  }

  private def decimals(source: DecimalType, stored: DecimalType, unsigned: Boolean): ValueWriter = {
    val padded = new Array[Byte](StoredTypes.decimalBytes(stored.precision))
    (from, at, level) => {
      val value: JavaBigDecimal = from.getDecimal(at, source.precision, source.scale).toJavaBigDecimal
      val digits = value.setScale(stored.scale).unscaledValue
      if (unsigned && (digits.signum < 0 || digits.bitLength > 64)) misfit(s"$value does not fit uint64")
      val bytes = digits.toByteArray
      java.util.Arrays.fill(padded, (if (digits.signum < 0) -1 else 0).toByte)
      System.arraycopy(bytes, 0, padded, padded.length - bytes.length, bytes.length)
      column.addBytes(ByteBuffer.wrap(padded), level)
    }
  }
}

private object ScalarWriters {

  // Scala's own functions would box the ordinal and the result.
  private trait IntegerReader {
    def apply(from: SpecializedGetters, ordinal: Int): Long
  }

  private val Integers = Map[DataType, IntegerReader](
    (ByteType, _.getByte(_).toLong),
    (ShortType, _.getShort(_).toLong),
    (IntegerType, _.getInt(_).toLong),
    (LongType, _.getLong(_))
  )

  private def isText(dataType: DataType): Boolean =
    PartialFunction.cond(dataType) { case _: StringType | _: CharType | _: VarcharType => true }
}
