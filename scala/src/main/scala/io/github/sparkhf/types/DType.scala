package io.github.sparkhf.types

import org.apache.spark.sql.types._

import io.github.sparkhf.compat.SparkTypes

/**
 * A scalar type of Arrow, which `datasets` calls a dtype. In memory a value is a long or, if `isBytes`, a byte string.
 */
sealed trait DType extends Product with Serializable {
  import DType._

  /** As `datasets` spells it: `int64`, `timestamp[us, tz=UTC]`. */
  def name: String = this match {
    case Null => "null"
    case Bool => "bool"
    case Whole(bits, signed) => if (signed) s"int$bits" else s"uint$bits"
    case Floating(bits) => s"float$bits"
    case Exact(precision, scale, bits) => s"decimal$bits($precision, $scale)"
    case Text(layout) => layout.spell("string")
    case Bytes(layout) => layout.spell("binary")
    case FixedBytes(width) => s"fixed_size_binary[$width]"
    case Date(bits) => s"date$bits"
    case Timestamp(unit, None) => s"timestamp[${unit.name}]"
    case Timestamp(unit, Some(zone)) => s"timestamp[${unit.name}, tz=$zone]"
    case Duration(unit) => s"duration[${unit.name}]"
    case time: Time => s"time${time.bits}[${time.unit.name}]"
    case Unknown(spelling) => spelling
  }

  def isBytes: Boolean = this match {
    case _: Text | _: Bytes | _: FixedBytes => true
    case exact: Exact => exact.precision > Decimal.MAX_LONG_DIGITS
    case _ => false
  }

  /** The nearest dtype that Spark has a type for. */
  def inSpark: DType = this match {
    case Whole(64, false) => Exact(20, 0)
    case Whole(bits, false) => Whole(2 * bits)
    case Floating(16) => Floating(32)
    case Exact(precision, scale, _) =>
      if (precision > DecimalType.MAX_PRECISION || scale < 0 || scale > precision) Text() else Exact(precision, scale)
    case _: Text | _: Time => Text()
    case _: Bytes | _: FixedBytes => Bytes()
    case _: Date => Date(32)
    case Timestamp(_, zone) => Timestamp(Micros, zone.map(_ => "UTC"))
    case _: Duration => Duration(Micros)
    case _: Unknown => Null
    case _ => this
  }

  def sparkType: DataType = inSpark match {
    case Bool => BooleanType
    case Whole(8, _) => ByteType
    case Whole(16, _) => ShortType
    case Whole(32, _) => IntegerType
    case _: Whole => LongType
    case Floating(bits) => if (bits == 32) FloatType else DoubleType
    case Exact(precision, scale, _) => DecimalType(precision, scale)
    case _: Text => StringType
    case _: Bytes => BinaryType
    case _: Date => DateType
    case Timestamp(_, zone) => if (zone.isDefined) TimestampType else SparkTypes.timestampNtz
    case _: Duration => DayTimeIntervalType()
    case _ => NullType
  }
}

object DType {
  case object Null extends DType

  /** 0 or 1. */
  case object Bool extends DType

  sealed trait Numeric extends DType

  /** A uint64 is held by its bits. */
  final case class Whole(bits: Int, signed: Boolean = true) extends Numeric

  /** Held by its bits. */
  final case class Floating(bits: Int) extends Numeric

  /** A decimal, held by its unscaled value: a long up to 18 digits, and big-endian bytes beyond. */
  final case class Exact(precision: Int, scale: Int, bits: Int = 128) extends Numeric

  final case class Text(layout: Layout = Plain) extends DType

  final case class Bytes(layout: Layout = Plain) extends DType

  final case class FixedBytes(width: Int) extends DType

  /** Held as a count of its unit. */
  sealed trait Temporal extends DType {
    def unit: TimeUnit
    def bits: Int = 64
  }

  final case class Date(override val bits: Int) extends Temporal {
    override def unit: TimeUnit = if (bits == 32) Days else Millis
  }

  final case class Timestamp(unit: TimeUnit, zone: Option[String]) extends Temporal

  final case class Duration(unit: TimeUnit) extends Temporal

  /** A time of day. */
  final case class Time(unit: TimeUnit) extends Temporal {
    override def bits: Int = if (unit.nanos >= Millis.nanos) 32 else 64
  }

  /** A name that a card may hold, though `datasets` has no such type. */
  final case class Unknown(spelling: String) extends DType

  /** How Arrow lays out strings, which makes no difference to their values. */
  final case class Layout(prefix: String, suffix: String) {
    def spell(base: String): String = prefix + base + suffix
  }

  val Plain: Layout = Layout("", "")
  val Large: Layout = Layout("large_", "")
  val View: Layout = Layout("", "_view")

  final case class TimeUnit(name: String, nanos: Long)

  val Seconds: TimeUnit = TimeUnit("s", 1000000000L)
  val Millis: TimeUnit = TimeUnit("ms", 1000000L)
  val Micros: TimeUnit = TimeUnit("us", 1000L)
  val Nanos: TimeUnit = TimeUnit("ns", 1L)
  val Days: TimeUnit = TimeUnit("day", 86400 * Seconds.nanos)

  /** In the order of their codes in Arrow. */
  val TimeUnits: Vector[TimeUnit] = Vector(Seconds, Millis, Micros, Nanos)

  private val ByName: Map[String, DType] = {
    val all = Seq[DType](Null, Bool, Date(32), Date(64)) ++
      Seq(8, 16, 32, 64).flatMap(bits => Seq(Whole(bits), Whole(bits, signed = false))) ++
      Seq(16, 32, 64).map(Floating(_)) ++
      Seq(Plain, Large, View).flatMap(layout => Seq[DType](Text(layout), Bytes(layout))) ++
      TimeUnits.flatMap(unit => Seq[DType](Timestamp(unit, None), Duration(unit), Time(unit)))
    val aliases = Map[String, DType](
      "float" -> Floating(32),
      "double" -> Floating(64),
      "utf8" -> Text(),
      "large_utf8" -> Text(Large),
      "bool_" -> Bool
    )
    all.map(dtype => dtype.name -> dtype).toMap ++ aliases
  }

  private val ZonedName = """timestamp\[(s|ms|us|ns),\s*tz=(.+)\]""".r
  private val ExactName = """decimal(32|64|128|256)\(([1-9]\d?),\s*(-?\d{1,2})\)""".r
  private val FixedBytesName = """fixed_size_binary\[(\d{1,9})\]""".r

  def parse(name: String): DType = name match {
    case _ if ByName.contains(name) => ByName(name)
    case ZonedName(unit, zone) => Timestamp(TimeUnits.find(_.name == unit).get, Some(zone))
    case ExactName(bits, precision, scale) => Exact(precision.toInt, scale.toInt, bits.toInt)
    case FixedBytesName(width) => FixedBytes(width.toInt)
    case _ => Unknown(name)
  }

  /** The dtype of Spark's own values, if the type is a scalar that Arrow has too. */
  def of(dataType: DataType): Option[DType] = PartialFunction.condOpt[DataType, DType](dataType) {
    case NullType => Null
    case BooleanType => Bool
    case ByteType | ShortType | IntegerType | LongType => Whole(8 * dataType.defaultSize)
    case FloatType | DoubleType => Floating(8 * dataType.defaultSize)
    case decimal: DecimalType => Exact(decimal.precision, decimal.scale)
    case _: StringType | _: CharType | _: VarcharType => Text()
    case BinaryType => Bytes()
    case DateType => Date(32)
    case TimestampType => Timestamp(Micros, Some("UTC"))
    case SparkTypes.timestampNtz => Timestamp(Micros, None)
    case _: DayTimeIntervalType => Duration(Micros)
  }
}
