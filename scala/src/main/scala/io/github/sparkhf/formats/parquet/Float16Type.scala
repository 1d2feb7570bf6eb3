package io.github.sparkhf.formats.parquet

import org.apache.parquet.format.LogicalType
import org.apache.parquet.format.NullType
import org.apache.parquet.format.SchemaElement
import shaded.parquet.org.apache.thrift.protocol.TField
import shaded.parquet.org.apache.thrift.protocol.TProtocol
import shaded.parquet.org.apache.thrift.protocol.TStruct

/** The annotation FLOAT16, which the Parquet library of Spark 3 reads as an empty one and cannot write. */
object Float16Type {
  private val FieldId: Short = 15
  private val StructKind: Byte = 12

  /** It is the only annotation for two bytes that this library does not know. */
  def isLostIn(element: SchemaElement): Boolean =
    element.isSetLogicalType && !element.getLogicalType.isSet && element.getType_length == 2

  /** The element as it must be written. The library cannot copy the result. */
  def restoredIn(element: SchemaElement): SchemaElement =
    if (isLostIn(element)) element.deepCopy().setLogicalType(new Annotation) else element

  private final class Annotation extends LogicalType {
    override def write(protocol: TProtocol): Unit = {
      protocol.writeStructBegin(new TStruct("LogicalType"))
      protocol.writeFieldBegin(new TField("FLOAT16", StructKind, FieldId))
      // Like this type, it is a struct without fields.
      new NullType().write(protocol)
      protocol.writeFieldEnd()
      protocol.writeFieldStop()
      protocol.writeStructEnd()
    }
  }
}
