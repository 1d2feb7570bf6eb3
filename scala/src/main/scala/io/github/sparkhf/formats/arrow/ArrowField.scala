package io.github.sparkhf.formats.arrow

import org.apache.spark.sql.types._

import io.github.sparkhf.types.Conversion
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes

/** How a field's values lie in a batch, and in how many buffers. The first buffer marks the nulls. */
private sealed abstract class Storage(val buffers: Int)

private object Storage {
  case object Nulls extends Storage(0)
  case object Bits extends Storage(2)
  final case class Numbers(width: Int, signed: Boolean = true) extends Storage(2)
  final case class FixedBytes(width: Int) extends Storage(2)
  final case class Bytes(offsets: Numbers) extends Storage(3)

  /** Each batch says how many more buffers follow. */
  case object Views extends Storage(2)
  final case class Lists(offsets: Numbers) extends Storage(2)
  final case class FixedLists(size: Int) extends Storage(1)
  case object Structs extends Storage(1)
}

private final case class DictionaryUse(id: Long, indices: Storage.Numbers)

/** A field of a file. Two are equal only if they are the same, so that fields can key a batch's arrays. */
private final class ArrowField(
    val name: String,
    val storage: Storage,
    val feature: Feature,
    val sparkType: DataType,
    val decode: Conversion,
    val children: Vector[ArrowField],
    val dictionary: Option[DictionaryUse]
) {

  /** Of a scalar. */
  def dtype: DType = FeatureTypes.dtypeOf(feature).get

  def withDescendants: Vector[ArrowField] = this +: children.flatMap(_.withDescendants)
}
