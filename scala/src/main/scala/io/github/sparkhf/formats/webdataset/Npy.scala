package io.github.sparkhf.formats.webdataset

import java.io.ByteArrayInputStream
import java.io.IOException
import java.math.{BigDecimal => JavaDecimal}
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.util.zip.ZipInputStream

import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.options.Literal
import io.github.sparkhf.prefetch.MemoryLimits
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Floats

/** A NumPy array of numbers or booleans, as `numpy.save` writes it. */
private final class Npy(bytes: Array[Byte]) {
  import Npy._

  if (!bytes.startsWith(Magic)) throw new IOException("it is not a NumPy array")

  private val buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
  private val (headerStart, headerLength) = if (bytes(6) == 1) (10, buffer.getChar(8).toInt) else (12, buffer.getInt(8))
  private val dataStart = headerStart + headerLength
  if (headerLength > MaxHeaderBytes) throw new IOException("its NumPy header is damaged")
  private val header = Literal
    .parse(new String(bytes, headerStart, headerLength, ISO_8859_1))
    .getOrElse(throw new IOException("its NumPy header is damaged"))
  private val shape = header.path("shape").items.map(size => if (size.canConvertToInt) size.asInt else -1)
  if (shape.size > MaxDimensions) throw new IOException(s"it has over $MaxDimensions dimensions")

  private val (dtype, width) = header.path("descr").asText match {
    case Descriptor(order, kind, size) =>
      if (order == ">") buffer.order(ByteOrder.BIG_ENDIAN)
      (if (kind == "b") "bool" else Kinds(kind) + 8 * size.toInt, size.toInt)
    case other => throw new IOException(s"its NumPy type '$other' is neither a number nor a boolean")
  }

  // A shape such as (10**9, 0) has no data, and yet a billion lists.
  private val cells = shape.scanLeft(1.0)(_ * _)
  if (shape.exists(_ < 0) || cells.last * width > bytes.length - dataStart || cells.max > bytes.length + MaxEmptyLists)
    throw new IOException("its NumPy shape does not fit its size")

  /** What the value takes as Spark's arrays, in which most numbers are objects. */
  val memoryBytes: Long = (cells.init.sum * BytesPerList + cells.last * (if (width == 1) 8 else 24)).toLong
  MemoryLimits.checkTotal(memoryBytes, bytes.length.toLong)

  private val strides =
    if (header.path("fortran_order").asBoolean) shape.scanLeft(width)(_ * _).init
    else shape.scanRight(width)(_ * _).tail

  val feature: Feature = shape.foldLeft[Feature](Feature.Value(dtype))((element, _) => Feature.ListOf(element))

  /** As nested arrays, if they have the given type. */
  def value(dataType: DataType): Any = {
    val own = FeatureTypes.sparkType(feature)
    if (own != dataType)
      throw new IOException(s"it is ${own.simpleString}, but the dataset's schema has ${dataType.simpleString}")
    slice(0, dataStart)
  }

  private def slice(dimension: Int, at: Int): Any =
    if (dimension == shape.size) scalar(at)
    else if (dimension == shape.size - 1 && dtype == "float32") {
      val (floats, stride) = (new Array[Float](shape(dimension)), strides(dimension))
      for (index <- floats.indices) floats(index) = buffer.getFloat(at + index * stride)
      ArrayData.toArrayData(floats)
    } else
      new GenericArrayData(
        Array.tabulate[Any](shape(dimension))(i => slice(dimension + 1, at + i * strides(dimension)))
      )

  private def scalar(at: Int): Any = dtype match {
    case "bool" => buffer.get(at) != 0
    case "int8" => buffer.get(at)
    case "int16" => buffer.getShort(at)
    case "int32" => buffer.getInt(at)
    case "int64" => buffer.getLong(at)
    case "uint8" => (buffer.get(at) & 0xff).toShort
    case "uint16" => buffer.getChar(at).toInt
    case "uint32" => Integer.toUnsignedLong(buffer.getInt(at))
    case "uint64" => Decimal(new JavaDecimal(java.lang.Long.toUnsignedString(buffer.getLong(at))), 20, 0)
    case "float16" => Floats.fromHalf(buffer.getChar(at).toInt)
    case "float32" => buffer.getFloat(at)
    case _ => buffer.getDouble(at)
  }
}

private object Npy {
  private val Magic = 0x93.toByte +: "NUMPY".getBytes(ISO_8859_1)
  private val Descriptor = "([<>|=])([biuf])([1248])".r
  private val Kinds = Map("i" -> "int", "u" -> "uint", "f" -> "float")
  private val MaxEmptyLists = 1000000
  private val MaxHeaderBytes = 64 << 10
  private val MaxDimensions = 64
  private val BytesPerList = 48
  private val EndOfZip = Seq[Byte](0x50, 0x4b, 5, 6)

  /** The arrays of an `.npz` archive by name, in order. */
  def archive(bytes: Array[Byte]): Seq[(String, Npy)] = {
    // The library takes the end of the bytes for the end of the archive.
    if (bytes.lastIndexOfSlice(EndOfZip) < 0) throw new IOException("it is not a whole zip archive")
    var unpacked = 0L
    val zip = new ZipInputStream(new ByteArrayInputStream(bytes))
    try
      Iterator
        .continually(zip.getNextEntry)
        .takeWhile(_ != null)
        .map { entry =>
          val array = new Npy(Members.readAll(zip))
          unpacked += array.memoryBytes
          MemoryLimits.checkTotal(unpacked, bytes.length.toLong)
          entry.getName.stripSuffix(".npy") -> array
        }
        .toVector
    finally zip.close()
  }
}
