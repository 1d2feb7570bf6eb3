package io.github.sparkhf.types

import java.awt.Transparency
import java.awt.color.ColorSpace
import java.awt.image.BufferedImage
import java.awt.image.ComponentColorModel
import java.awt.image.DataBuffer
import java.io.ByteArrayOutputStream
import javax.imageio.ImageIO
import javax.imageio.stream.MemoryCacheImageOutputStream

import org.apache.spark.sql.types._

import io.github.sparkhf.types.MediaArrays.integers
import io.github.sparkhf.types.MediaArrays.lists
import io.github.sparkhf.types.MediaArrays.sameLength

/** Makes PNG files of pixels, since `datasets` stores an `Image` only as a file. */
private object PngFiles {

  /** What makes a file's bytes of the column's values, if they are pixels. */
  def encoder(source: DataType): Option[Reader[Array[Byte]]] = source match {
    case ArrayType(ArrayType(ArrayType(level, _), _), _) => levels(level).map(png(_, hasChannels = true))
    case ArrayType(ArrayType(level, _), _) => levels(level).map(png(_, hasChannels = false))
    case _ => None
  }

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
}
