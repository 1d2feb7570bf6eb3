package io.github.sparkhf.formats.columns

import java.nio.ByteBuffer
import java.util.Arrays

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Variants
import io.github.sparkhf.types.Cast
import io.github.sparkhf.types.Misfit
import io.github.sparkhf.types.Values

/** A variant as one byte string of a [[Column]]: the length of its value, the value, and its metadata. */
private object PackedVariants {
  val FromJson: Cast = Cast.fromText { json =>
    val (value, metadata) =
      Misfit.unlessDone(new Misfit(s"${Misfit.quoted(json)} is not JSON that a variant can hold")) {
        Variants.encode(json)
      }
    val packed = ByteBuffer.allocate(4 + value.length + metadata.length).putInt(value.length).put(value).put(metadata)
    UTF8String.fromBytes(packed.array)
  }

  /** Part 0 is the value, and part 1 the metadata. */
  def part(values: Values, index: Int, part: Int): Array[Byte] = {
    val (buffer, start) = (values.buffers(index), values.offsets(index))
    val middle = start + 4 + ByteBuffer.wrap(buffer).getInt(start)
    if (part == 0) Arrays.copyOfRange(buffer, start + 4, middle)
    else Arrays.copyOfRange(buffer, middle, start + values.lengths(index))
  }
}
