package io.github.sparkhf.types

import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.nio.ByteBuffer
import java.nio.ByteOrder
import javax.sound.sampled.AudioFileFormat
import javax.sound.sampled.AudioFormat
import javax.sound.sampled.AudioInputStream
import javax.sound.sampled.AudioSystem

import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._

import io.github.sparkhf.types.MediaArrays.integers
import io.github.sparkhf.types.MediaArrays.lists
import io.github.sparkhf.types.MediaArrays.sameLength

/** Makes WAV files of samples, since `datasets` stores `Audio` only as a file. */
private object WavFiles {

  /** The JDK holds a rate as a float. */
  private val MaxSamplingRate = 1 << 24

  /** What makes a file's bytes of the column's values, if they are samples with their rate. */
  def encoder(source: DataType): Option[Reader[Array[Byte]]] = source match {
    case sound: StructType if Seq("array", "sampling_rate").forall(sound.names.contains) => wav(sound)
    case _ => None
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
}
