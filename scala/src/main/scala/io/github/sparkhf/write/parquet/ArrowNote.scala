package io.github.sparkhf.write.parquet

import java.io.ByteArrayOutputStream
import java.nio.channels.Channels
import java.util.Base64
import java.util.{Map => JavaMap}

import org.apache.arrow.vector.ipc.WriteChannel
import org.apache.arrow.vector.ipc.message.MessageSerializer
import org.apache.arrow.vector.types.DateUnit
import org.apache.arrow.vector.types.FloatingPointPrecision
import org.apache.arrow.vector.types.pojo
import org.apache.arrow.vector.types.pojo.ArrowType
import org.apache.arrow.vector.types.{TimeUnit => ArrowUnit}

import io.github.sparkhf.common.Collections
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.DType._
import io.github.sparkhf.types.ValuePlan
import io.github.sparkhf.types.ValuePlan._

/**
 * The Arrow schema that pyarrow adds to a footer. Parquet stores a duration as a bare integer, so only this tells its
 * unit; without it `datasets` would take microseconds for the unit of the feature.
 */
private[write] object ArrowNote {
  val Key = "ARROW:schema"

  /** @param metadata the footer's, which pyarrow takes from here if the note exists */
  def apply(columns: Seq[Field], metadata: JavaMap[String, String]): String =
    encode(new pojo.Schema(Collections.toJava(fields(columns)), metadata))

  def encode(schema: pojo.Schema): String = {
    val out = new ByteArrayOutputStream
    MessageSerializer.serialize(new WriteChannel(Channels.newChannel(out)), schema)
    Base64.getEncoder.encodeToString(out.toByteArray)
  }

  def fields(members: Seq[Field]): Seq[pojo.Field] = members.map(member => field(member.name, member.plan))

  private def field(name: String, plan: ValuePlan): pojo.Field = {
    def node(name: String, kind: ArrowType, children: Seq[pojo.Field]) =
      new pojo.Field(name, pojo.FieldType.nullable(kind), Collections.toJava(children))
    plan match {
      case scalar: Scalar => node(name, typeOf(FileTypes.storedAs(scalar)), Nil)
      case Struct(_, members, extras) => node(name, ArrowType.Struct.INSTANCE, fields(members ++ extras))
      case Items(_, element) => node(name, ArrowType.List.INSTANCE, Seq(field("element", element)))
      case Entries(_, key, value) =>
        val entry = node("element", ArrowType.Struct.INSTANCE, Seq(field("key", key), field("value", value)))
        node(name, ArrowType.List.INSTANCE, Seq(entry))
    }
  }

  private def typeOf(stored: DType): ArrowType = {
    def unitOf(time: Temporal) = ArrowUnit.fromFlatbufID(TimeUnits.indexOf(time.unit).toShort)
    stored match {
      case Bool => ArrowType.Bool.INSTANCE
      case Whole(bits, signed) => new ArrowType.Int(bits, signed)
      case Floating(bits) =>
        new ArrowType.FloatingPoint(if (bits == 32) FloatingPointPrecision.SINGLE else FloatingPointPrecision.DOUBLE)
      case Exact(precision, scale, bits) => new ArrowType.Decimal(precision, scale, bits)
      case _: Text => ArrowType.Utf8.INSTANCE
      case _: Bytes => ArrowType.Binary.INSTANCE
      case _: Date => new ArrowType.Date(DateUnit.DAY)
      case time: Timestamp => new ArrowType.Timestamp(unitOf(time), time.zone.orNull)
      case time: Duration => new ArrowType.Duration(unitOf(time))
      case time: Time => new ArrowType.Time(unitOf(time), time.bits)
      case _ => ArrowType.Null.INSTANCE
    }
  }
}
