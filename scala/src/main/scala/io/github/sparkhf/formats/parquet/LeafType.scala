package io.github.sparkhf.formats.parquet

import java.io.IOException
import java.math.BigInteger
import java.nio.ByteBuffer
import java.nio.ByteOrder

import org.apache.parquet.format.ConvertedType
import org.apache.parquet.format.LogicalType
import org.apache.parquet.format.SchemaElement
import org.apache.parquet.format.TimeUnit
import org.apache.parquet.format.Type
import org.apache.spark.sql.types.DataType

import io.github.sparkhf.common.Times
import io.github.sparkhf.types.Conversion
import io.github.sparkhf.types.Conversion._
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Values

/**
 * How a column is stored, and how it is presented.
 *
 * @param width
 *   the bytes of each value; 0 for booleans and for byte strings of varying length
 * @param decode
 *   from the stored values to the form that the dtype has in memory
 * @param order
 *   which of its statistics bound the presented values
 */
final case class LeafType(
    stored: Type,
    width: Int,
    dtype: DType,
    decode: Conversion,
    order: LeafType.Order,
    isJson: Boolean = false
) {
  val isBytes: Boolean = LeafType.isBytes(stored)

  val sparkType: DataType = dtype.sparkType

  /** From the stored values to those of `sparkType`. */
  lazy val conversion: Conversion = decode.andThen(Conversion.presenting(dtype))

  /** As `datasets` infers it. */
  def feature: Feature =
    if (isJson) Feature.Named("Json")
    else if (stored == Type.INT96) Feature.Value(DType.Timestamp(DType.Nanos, None))
    else Feature.Value(dtype)
}

object LeafType {
  sealed trait Order

  /** Any statistics will do. */
  case object Signed extends Order

  /** Only those written since writers learnt the order of each type. */
  case object ByType extends Order

  case object Unordered extends Order

  private val Utc = Some("UTC")

  val UnixEpochAsJulianDay: Long = 2440588L

  /** @param durationUnit its unit, if the column is known to be a duration */
  def apply(element: SchemaElement, durationUnit: Option[DType.TimeUnit]): LeafType = {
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

    def as(dtype: DType, decode: Conversion = Unchanged, order: Order = Signed): LeafType =
      LeafType(stored, width, dtype, decode, if (isBytes(stored) && order == Signed) ByType else order)

    def integer(bits: Int, signed: Boolean): LeafType = (bits, signed) match {
      case (32, false) => as(DType.Whole(32, signed), numbers(_ & 0xffffffffL), ByType)
      case (8 | 16 | 32, _) => as(DType.Whole(bits, signed))
      case _ => as(DType.Whole(64, signed), order = if (signed) Signed else ByType)
    }

    def decimal(precision: Int, scale: Int): LeafType = {
      val dtype = DType.Exact(precision, scale, if (precision > 38) 256 else 128)
      def unscaled(values: Values, index: Int) =
        if (isBytes(stored)) new BigInteger(values.bytes(index)) else BigInteger.valueOf(values.numbers(index))
      val decode = if (dtype.isBytes == isBytes(stored)) Unchanged else toDecimal(dtype)(unscaled)
      // Writers have disagreed on how decimals in bytes are ordered.
      as(dtype, decode, if (isBytes(stored) || dtype.inSpark == DType.Text()) Unordered else Signed)
    }

    def time(unit: DType.TimeUnit): LeafType = as(DType.Time(unit), order = Unordered)

    stored match {
      case _ if logical.isSetUNKNOWN => as(DType.Null, order = Unordered)
      case Type.BOOLEAN => as(DType.Bool)
      case Type.FLOAT => as(DType.Floating(32))
      case Type.DOUBLE => as(DType.Floating(64))
      case Type.INT96 => as(DType.Timestamp(DType.Micros, Utc), toNumbers(legacyTimestamp(_, _)), Unordered)
      case _ if logical.isSetDECIMAL => decimal(logical.getDECIMAL.getPrecision, logical.getDECIMAL.getScale)
      case _ if converted == ConvertedType.DECIMAL.name => decimal(element.getPrecision, element.getScale)
      case Type.INT32 | Type.INT64 =>
        if (logical.isSetTIMESTAMP) {
          val timestamp = logical.getTIMESTAMP
          as(DType.Timestamp(unitOf(timestamp.getUnit), if (timestamp.isIsAdjustedToUTC) Utc else None))
        } else if (logical.isSetTIME) time(unitOf(logical.getTIME.getUnit))
        else if (logical.isSetDATE) as(DType.Date(32))
        else if (durationUnit.nonEmpty && stored == Type.INT64) as(DType.Duration(durationUnit.get))
        else if (logical.isSetINTEGER) integer(logical.getINTEGER.getBitWidth.toInt, logical.getINTEGER.isIsSigned)
        else
          converted.split('_') match {
            case Array("DATE") => as(DType.Date(32))
            case Array("TIMESTAMP", unit) => as(DType.Timestamp(unitOf(unit), Utc))
            case Array("TIME", unit) => time(unitOf(unit))
            case Array(kind @ ("INT" | "UINT"), bits) => integer(bits.toInt, signed = kind == "INT")
            case _ => integer(width * 8, signed = true)
          }
      case _ if logical.isSetJSON || converted == "JSON" => as(DType.Text()).copy(isJson = true)
      case _ if logical.isSetSTRING || logical.isSetENUM || converted == "UTF8" || converted == "ENUM" =>
        as(DType.Text())
      case _ if logical.isSetUUID && width == 16 => as(DType.Text(), UuidToText)
      // Older Parquet libraries see only that there is an annotation, and FLOAT16 is the one for two bytes.
      case _ if element.isSetLogicalType && width == 2 => as(DType.Floating(16), toNumbers(half(_, _)))
      case _ =>
        val dtype = if (stored == Type.FIXED_LEN_BYTE_ARRAY) DType.FixedBytes(width) else DType.Bytes()
        as(dtype, order = if (element.isSetLogicalType || converted.nonEmpty) Unordered else ByType)
    }
  }

  private def isBytes(stored: Type): Boolean =
    stored == Type.BYTE_ARRAY || stored == Type.FIXED_LEN_BYTE_ARRAY || stored == Type.INT96

  private def unitOf(unit: TimeUnit): DType.TimeUnit =
    if (unit.isSetMILLIS) DType.Millis else if (unit.isSetMICROS) DType.Micros else DType.Nanos

  private def unitOf(converted: String): DType.TimeUnit = if (converted == "MILLIS") DType.Millis else DType.Micros

  private def half(values: Values, index: Int): Long = {
    val (buffer, at) = (values.buffers(index), values.offsets(index))
    (buffer(at) & 0xff | (buffer(at + 1) & 0xff) << 8).toLong
  }

  private def legacyTimestamp(values: Values, index: Int): Long = {
    val parts = ByteBuffer.wrap(values.buffers(index), values.offsets(index), 12).order(ByteOrder.LITTLE_ENDIAN)
    val nanosOfDay = parts.getLong
    (parts.getInt - UnixEpochAsJulianDay) * Times.MicrosPerDay + Math.floorDiv(nanosOfDay, 1000L)
  }
}
