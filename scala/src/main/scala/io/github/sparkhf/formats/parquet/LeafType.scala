package io.github.sparkhf.formats.parquet

import java.io.IOException
import java.math.BigInteger
import java.math.{BigDecimal => JavaDecimal}
import java.nio.ByteBuffer
import java.nio.ByteOrder

import org.apache.parquet.format.ConvertedType
import org.apache.parquet.format.LogicalType
import org.apache.parquet.format.SchemaElement
import org.apache.parquet.format.TimeUnit
import org.apache.parquet.format.Type
import org.apache.spark.sql.types._

import io.github.sparkhf.common.Times
import io.github.sparkhf.compat.SparkTypes
import io.github.sparkhf.types.Conversion
import io.github.sparkhf.types.Conversion._
import io.github.sparkhf.types.Values

/**
 * How a column is stored, and how it is presented.
 *
 * @param width
 *   the bytes of each value; 0 for booleans and for byte strings of varying length
 * @param order
 *   which of its statistics bound the presented values
 * @param dtype
 *   what `datasets` calls the type, where `sparkType` stands for others too
 */
final case class LeafType(
    stored: Type,
    width: Int,
    sparkType: DataType,
    conversion: Conversion,
    order: LeafType.Order,
    dtype: Option[String] = None
) {
  val isBytes: Boolean = LeafType.isBytes(stored)

  private def named(name: String): LeafType = copy(dtype = Some(name))
}

object LeafType {
  sealed trait Order

  /** Any statistics will do. */
  case object Signed extends Order

  /** Only those written since writers learnt the order of each type. */
  case object ByType extends Order

  case object Unordered extends Order

  private val UnitNames = Times.Units.map(_.swap).toMap
  private val UnixEpochAsJulianDay = 2440588L

  /** @param durationUnit the units in a second, if the column is known to be a duration */
  def apply(element: SchemaElement, durationUnit: Option[Long]): LeafType = {
    val stored = element.getType
    val width = stored match {
      case Type.INT32 | Type.FLOAT => 4
      case Type.INT64 | Type.DOUBLE => 8
      case Type.INT96 => 12
      case Type.FIXED_LEN_BYTE_ARRAY => element.getType_length
      case _ => 0
    }
    if (width < 0) throw new IOException(s"column '${element.getName}' has a negative width")
    val logical = Option(element.getLogicalType).getOrElse(new LogicalType)
    val converted = Option(element.getConverted_type).fold("")(_.name)

    def as(sparkType: DataType, conversion: Conversion = Unchanged, order: Order = Signed): LeafType =
      LeafType(stored, width, sparkType, conversion, if (isBytes(stored) && order == Signed) ByType else order)

    def integer(bits: Int, signed: Boolean): LeafType = (bits, signed) match {
      case (8, true) => as(ByteType)
      case (16, true) => as(ShortType)
      case (32, true) => as(IntegerType)
      case (8, false) => as(ShortType).named("uint8")
      case (16, false) => as(IntegerType).named("uint16")
      case (32, false) => as(LongType, numbers(_ & 0xffffffffL), ByType).named("uint32")
      case (_, true) => as(LongType)
      case _ => as(DecimalType(20, 0), UnsignedToDecimal, ByType).named("uint64")
    }

    def decimal(precision: Int, scale: Int): LeafType = {
      def unscaled(v: Values, i: Int) =
        if (isBytes(stored)) new BigInteger(v.bytes(i)) else BigInteger.valueOf(v.numbers(i))
      // Writers have disagreed on how decimals in bytes are ordered.
      if (precision > DecimalType.MAX_PRECISION || scale < 0 || scale > precision)
        as(StringType, toText((v, i) => new JavaDecimal(unscaled(v, i), scale).toPlainString), Unordered)
          .named(s"decimal256($precision, $scale)")
      else {
        val target = DecimalType(precision, scale)
        if (Values.areBytes(target) == isBytes(stored)) as(target, order = if (isBytes(stored)) Unordered else Signed)
        else if (isBytes(stored)) as(target, toNumbers(unscaled(_, _).longValueExact), Unordered)
        else as(target, toBytes(unscaled(_, _).toByteArray))
      }
    }

    stored match {
      case _ if logical.isSetUNKNOWN => as(NullType, order = Unordered)
      case Type.BOOLEAN => as(BooleanType)
      case Type.FLOAT => as(FloatType)
      case Type.DOUBLE => as(DoubleType)
      case Type.INT96 => as(TimestampType, toNumbers(legacyTimestamp(_, _)), Unordered).named("timestamp[ns]")
      case _ if logical.isSetDECIMAL => decimal(logical.getDECIMAL.getPrecision, logical.getDECIMAL.getScale)
      case _ if converted == ConvertedType.DECIMAL.name => decimal(element.getPrecision, element.getScale)
      case Type.INT32 | Type.INT64 =>
        if (logical.isSetTIMESTAMP) {
          val zoned = logical.getTIMESTAMP.isIsAdjustedToUTC
          val ticks = perSecond(logical.getTIMESTAMP.getUnit)
          as(if (zoned) TimestampType else SparkTypes.timestampNtz, toMicros(ticks))
            .named(s"timestamp[${UnitNames(ticks)}${if (zoned) ", tz=UTC" else ""}]")
        } else if (logical.isSetTIME) {
          val ticks = perSecond(logical.getTIME.getUnit)
          as(StringType, toTimeText(ticks), Unordered).named(s"time${width * 8}[${UnitNames(ticks)}]")
        } else if (logical.isSetDATE) as(DateType)
        else if (durationUnit.nonEmpty && stored == Type.INT64)
          as(DayTimeIntervalType(), toMicros(durationUnit.get)).named(s"duration[${UnitNames(durationUnit.get)}]")
        else if (logical.isSetINTEGER) integer(logical.getINTEGER.getBitWidth.toInt, logical.getINTEGER.isIsSigned)
        else
          converted.split('_') match {
            case Array("DATE") => as(DateType)
            case Array("TIMESTAMP", unit) => as(TimestampType, toMicros(if (unit == "MILLIS") 1000 else 1000000))
            case Array("TIME", unit) => as(StringType, toTimeText(if (unit == "MILLIS") 1000 else 1000000), Unordered)
            case Array(kind @ ("INT" | "UINT"), bits) => integer(bits.toInt, signed = kind == "INT")
            case _ => integer(width * 8, signed = true)
          }
      case _
          if logical.isSetSTRING || logical.isSetJSON || logical.isSetENUM || Set("UTF8", "JSON", "ENUM")(converted) =>
        as(StringType)
      case _ if logical.isSetUUID && width == 16 => as(StringType, UuidToText)
      // Older Parquet libraries see only that there is an annotation, and FLOAT16 is the one for two bytes.
      case _ if element.isSetLogicalType && width == 2 => as(FloatType, toNumbers(half(_, _))).named("float16")
      case _ => as(BinaryType, order = if (element.isSetLogicalType || converted.nonEmpty) Unordered else ByType)
    }
  }

  private def isBytes(stored: Type): Boolean =
    stored == Type.BYTE_ARRAY || stored == Type.FIXED_LEN_BYTE_ARRAY || stored == Type.INT96

  private def perSecond(unit: TimeUnit): Long =
    if (unit.isSetMILLIS) 1000L else if (unit.isSetMICROS) 1000000L else 1000000000L

  private def half(values: Values, index: Int): Long = {
    val (buffer, at) = (values.buffers(index), values.offsets(index))
    halfToFloatBits(buffer(at) & 0xff | (buffer(at + 1) & 0xff) << 8)
  }

  private def legacyTimestamp(values: Values, index: Int): Long = {
    val parts = ByteBuffer.wrap(values.buffers(index), values.offsets(index), 12).order(ByteOrder.LITTLE_ENDIAN)
    val nanosOfDay = parts.getLong
    (parts.getInt - UnixEpochAsJulianDay) * Times.MicrosPerDay + Math.floorDiv(nanosOfDay, 1000L)
  }
}
