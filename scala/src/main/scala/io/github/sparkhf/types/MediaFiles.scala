package io.github.sparkhf.types

import java.awt.Transparency
import java.awt.color.ColorSpace
import java.awt.image.BufferedImage
import java.awt.image.ComponentColorModel
import java.awt.image.DataBuffer
import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.nio.ByteBuffer
import java.nio.ByteOrder
import javax.imageio.ImageIO
import javax.imageio.stream.MemoryCacheImageOutputStream
import javax.sound.sampled.AudioFileFormat
import javax.sound.sampled.AudioFormat
import javax.sound.sampled.AudioInputStream
import javax.sound.sampled.AudioSystem

import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._

/** Makes files of pixels and of samples, since `datasets` stores media only as files. */
private object MediaFiles {

  /** The JDK holds a rate as a float. */
  private val MaxSamplingRate = 1 << 24

  /**
   * What makes a file's bytes of the column's values, if they are the pixels of an `Image` or the samples of `Audio`.
   */
  def encoder(kind: String, source: DataType): Option[Reader[Array[Byte]]] = (kind, source) match {
    case ("Image", ArrayType(ArrayType(ArrayType(level, _), _), _)) => levels(level).map(png(_, hasChannels = true))
    case ("Image", ArrayType(ArrayType(level, _), _)) => levels(level).map(png(_, hasChannels = false))
    case ("Audio", sound: StructType) if Seq("array", "sampling_rate").forall(sound.names.contains) => wav(sound)
    case _ => None
  }

  private def integers(dataType: DataType): Option[NumberReader] =
    DType.of(dataType).collect { case whole: DType.Whole => ScalarReader.of(whole).asInstanceOf[NumberReader] }

  // Spark has no unsigned byte, so pixels in bytes have wrapped around.
  private def levels(dataType: DataType): Option[NumberReader] =
    if (dataType == ByteType) Some(ScalarReader.numbers(_.getByte(_) & 0xffL)) else integers(dataType)

  /** From integers by row and column, or by row, column and channel. */
  private def png(read: NumberReader, hasChannels: Boolean): Reader[Array[Byte]] = { (from, at) =>
    val rows = lists(from.getArray(at))
    val width = sameLength(rows)
    val runs = if (hasChannels) rows.flatMap(lists) else rows
    val runLength = sameLength(runs)
    val channels = if (hasChannels) runLength else 1
    if (width == 0 || channels == 0) throw new Misfit("an image has no pixels")
    if (channels > 4) throw new Misfit(s"an image has $channels channels; they must come last, and be at most 4")

    val limit = if (channels == 1) 0xffff else 0xff
    val levels = new Array[Int](runs.length * runLength)
    var index = 0
    var brightest = 0
    for (run <- runs; place <- 0 until runLength) {
      val value = if (run.isNullAt(place)) -1L else read(run, place)
      if (value < 0 || value > limit) throw new Misfit(s"a pixel is not from 0 to $limit")
      levels(index) = value.toInt
      brightest = math.max(brightest, value.toInt)
      index += 1
    }
    png(levels, width, rows.length, channels, isDeep = brightest > 0xff)
  }

  private def png(levels: Array[Int], width: Int, height: Int, channels: Int, isDeep: Boolean): Array[Byte] = {
    val hasAlpha = channels % 2 == 0
    val colors = new ComponentColorModel(
      ColorSpace.getInstance(if (channels < 3) ColorSpace.CS_GRAY else ColorSpace.CS_sRGB),
      hasAlpha,
      false,
      if (hasAlpha) Transparency.TRANSLUCENT else Transparency.OPAQUE,
      if (isDeep) DataBuffer.TYPE_USHORT else DataBuffer.TYPE_BYTE
    )
    val raster = colors.createCompatibleWritableRaster(width, height)
    raster.setPixels(0, 0, width, height, levels)
    val file = new ByteArrayOutputStream
    val out = new MemoryCacheImageOutputStream(file)
    try ImageIO.write(new BufferedImage(colors, raster, false, null), "png", out)
    finally out.close()
    file.toByteArray
  }

  /** From a struct of `sampling_rate` and `array`: floats from -1 to 1, alone or by channel. */
  private def wav(struct: StructType): Option[Reader[Array[Byte]]] = {
    val (arrayAt, rateAt) = (struct.fieldIndex("array"), struct.fieldIndex("sampling_rate"))
    val (element, hasChannels) = struct(arrayAt).dataType match {
      case ArrayType(ArrayType(element, _), _) => (element, true)
      case ArrayType(element, _) => (element, false)
      case _ => (NullType, false)
    }
    // A struct that also has the file's bytes needs no new file.
    if (element != FloatType && element != DoubleType || struct.names.contains("bytes")) None
    else
      integers(struct(rateAt).dataType).map[Reader[Array[Byte]]] { rate => (from, at) =>
        val sound = from.getStruct(at, struct.length)
        if (sound.isNullAt(arrayAt) || sound.isNullAt(rateAt)) throw new Misfit("a sound lacks its array or its rate")
        val array = sound.getArray(arrayAt)
        wav(if (hasChannels) lists(array) else Array(array), element == FloatType, rate(sound, rateAt))
      }
  }

  /** As 16-bit PCM. */
  private def wav(channels: Array[ArrayData], areFloats: Boolean, rate: Long): Array[Byte] = {
    if (channels.isEmpty || channels.length > 255)
      throw new Misfit(s"a sound has ${channels.length} channels; they must come first, and be from 1 to 255")
    if (rate < 1 || rate > MaxSamplingRate) throw new Misfit(s"$rate is not a sampling rate")
    val frames = sameLength(channels)
    val samples = ByteBuffer.allocate(frames * channels.length * 2).order(ByteOrder.LITTLE_ENDIAN)
    for (frame <- 0 until frames; channel <- channels) {
      if (channel.isNullAt(frame)) throw new Misfit("a sample is null")
      val sample = if (areFloats) channel.getFloat(frame).toDouble else channel.getDouble(frame)
      samples.putShort(math.max(-32768, math.min(32767, math.round(sample * 32768))).toShort)
    }
    val format = new AudioFormat(rate.toFloat, 16, channels.length, true, false)
    val file = new ByteArrayOutputStream
    val sound = new AudioInputStream(new ByteArrayInputStream(samples.array), format, frames.toLong)
    AudioSystem.write(sound, AudioFileFormat.Type.WAVE, file)
    file.toByteArray
  }

  private def lists(array: ArrayData): Array[ArrayData] = Array.tabulate(array.numElements()) { index =>
    if (array.isNullAt(index)) throw new Misfit("an inner list is null") else array.getArray(index)
  }

  private def sameLength(lists: Array[ArrayData]): Int = {
    val length = if (lists.isEmpty) 0 else lists.head.numElements()
    if (lists.exists(_.numElements() != length)) throw new Misfit("its inner lists differ in length")
    length
  }
}
