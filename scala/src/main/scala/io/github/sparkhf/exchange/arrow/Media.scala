package io.github.sparkhf.exchange.arrow

import java.io.ByteArrayOutputStream
import java.io.DataOutputStream
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.US_ASCII
import java.util.zip.CRC32
import java.util.zip.DeflaterOutputStream

import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._

/** Makes files of pixels and of samples, since `datasets` stores media only as files. */
private object Media {
  private val PngSignature = 0x89504e470d0a1a0aL
  private val PngColorOfChannels = Map(1 -> 0, 2 -> 4, 3 -> 2, 4 -> 6)

  /** From integers by row and column, or by row, column and channel. */
  def png(source: DataType): Option[Reader[Array[Byte]]] = source match {
    case ArrayType(ArrayType(ArrayType(element, _), _), _) => level(element).map(png(_, hasChannels = true))
    case ArrayType(ArrayType(element, _), _) => level(element).map(png(_, hasChannels = false))
    case _ => None
  }

  /** From a struct of `sampling_rate` and `array`: floats from -1 to 1, alone or by channel. */
  def wav(source: DataType): Option[Reader[Array[Byte]]] = source match {
    case struct: StructType if Seq("array", "sampling_rate").forall(struct.fieldNames.contains) =>
      val (arrayAt, rateAt) = (struct.fieldIndex("array"), struct.fieldIndex("sampling_rate"))
      val (element, hasChannels) = struct(arrayAt).dataType match {
        case ArrayType(ArrayType(element, _), _) => (element, true)
        case ArrayType(element, _) => (element, false)
        case _ => (NullType, false)
      }
      for {
        sample <- ScalarReaders.real(element) if element == FloatType || element == DoubleType
        rate <- ScalarReaders.whole(struct(rateAt).dataType)
      } yield { (from, at) =>
        val sound = from.getStruct(at, struct.length)
        if (sound.isNullAt(arrayAt) || sound.isNullAt(rateAt)) throw new Misfit("a sound lacks its array or its rate")
        val array = sound.getArray(arrayAt)
        wav(if (hasChannels) lists(array) else Array(array), sample, rate(sound, rateAt))
      }
    case _ => None
  }

  // Spark has no unsigned byte, so pixels in bytes have wrapped around.
  private def level(element: DataType): Option[Reader[Long]] =
    if (element == ByteType) Some(_.getByte(_) & 0xffL) else ScalarReaders.whole(element)

  private def png(read: Reader[Long], hasChannels: Boolean): Reader[Array[Byte]] = { (from, at) =>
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
    val lineLength = width * channels
    val lines = ByteBuffer.allocate(height + levels.length * (if (isDeep) 2 else 1))
    for (index <- levels.indices) {
      if (index % lineLength == 0) lines.put(0.toByte) // The line is not filtered.
      if (isDeep) lines.putShort(levels(index).toShort) else lines.put(levels(index).toByte)
    }
    val packed = new ByteArrayOutputStream
    val deflater = new DeflaterOutputStream(packed)
    try deflater.write(lines.array)
    finally deflater.close()

    val header = ByteBuffer.allocate(13).putInt(width).putInt(height)
    header.put((if (isDeep) 16 else 8).toByte).put(PngColorOfChannels(channels).toByte)
    val file = new ByteArrayOutputStream
    val out = new DataOutputStream(file)
    out.writeLong(PngSignature)
    for ((name, content) <- Seq("IHDR" -> header.array, "IDAT" -> packed.toByteArray, "IEND" -> Array.emptyByteArray)) {
      val chunk = name.getBytes(US_ASCII) ++ content
      val checksum = new CRC32
      checksum.update(chunk)
      out.writeInt(content.length)
      out.write(chunk)
      out.writeInt(checksum.getValue.toInt)
    }
    file.toByteArray
  }

  /** As 16-bit PCM. */
  private def wav(channels: Array[ArrayData], read: Reader[Double], rate: Long): Array[Byte] = {
    if (channels.isEmpty || channels.length > 255)
      throw new Misfit(s"a sound has ${channels.length} channels; they must come first, and be from 1 to 255")
    val (frames, frameSize) = (sameLength(channels), channels.length * 2)
    if (rate < 1 || rate > Int.MaxValue / frameSize) throw new Misfit(s"$rate is not a sampling rate")
    val size = frames * frameSize
    val file = Buffer.allocate(44 + size)
    file.put("RIFF".getBytes(US_ASCII)).putInt(36 + size).put("WAVEfmt ".getBytes(US_ASCII)).putInt(16).putShort(1)
    file.putShort(channels.length.toShort).putInt(rate.toInt).putInt(rate.toInt * frameSize)
    file.putShort(frameSize.toShort).putShort(16).put("data".getBytes(US_ASCII)).putInt(size)
    for (frame <- 0 until frames; channel <- channels) {
      if (channel.isNullAt(frame)) throw new Misfit("a sample is null")
      file.putShort(math.max(-32768, math.min(32767, math.round(read(channel, frame) * 32768))).toShort)
    }
    file.array
  }

  private def lists(array: ArrayData): Array[ArrayData] = Array.tabulate(array.numElements()) { index =>
    if (array.isNullAt(index)) throw new Misfit("an inner list is null") else array.getArray(index)
  }

  private def sameLength(lists: Array[ArrayData]): Int = {
    val length = lists.headOption.fold(0)(_.numElements())
    if (lists.exists(_.numElements() != length)) throw new Misfit("its inner lists differ in length")
    length
  }
}
