package io.github.sparkhf.types

import java.math.BigInteger
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import org.apache.spark.unsafe.types.UTF8String

/** Changes a run of values without nulls, in place. */
trait Conversion {
  def apply(values: Values): Unit

  def andThen(next: Conversion): Conversion =
    if (this eq Conversion.Unchanged) next
    else if (next eq Conversion.Unchanged) this
    else values => { this(values); next(values) }
}

object Conversion {
  val Unchanged: Conversion = _ => ()

  val UuidToText: Conversion = toBytes { (values, index) =>
    val halves = ByteBuffer.wrap(values.bytes(index))
    new UUID(halves.getLong, halves.getLong).toString.getBytes(UTF_8)
  }

  /** Applies the cast to each value. */
  def of(cast: Cast, fromBytes: Boolean, asBytes: Boolean): Conversion = {
    def result(values: Values, index: Int): Any = cast(
      if (fromBytes) UTF8String.fromBytes(values.buffers(index), values.offsets(index), values.lengths(index))
      else values.numbers(index)
    )
    cast match {
      case Cast.Keep => Unchanged
      case Cast.Numbers(change) => numbers(change)
      case _ if asBytes => toBytes(result(_, _).asInstanceOf[UTF8String].getBytes)
      case _ => toNumbers(result(_, _).asInstanceOf[Long])
    }
  }

  /** From values of the dtype to those of its Spark type. */
  def presenting(dtype: DType): Conversion = of(Casts.present(dtype), dtype.isBytes, dtype.inSpark.isBytes)

  /** To the form that the decimal type has in memory. */
  def toDecimal(dtype: DType)(unscaled: (Values, Int) => BigInteger): Conversion =
    if (dtype.isBytes) toBytes(unscaled(_, _).toByteArray) else toNumbers(unscaled(_, _).longValueExact)

  def numbers(change: Long => Long): Conversion = values => {
    val numbers = values.numbers
    var index = 0
    while (index < values.size) { numbers(index) = change(numbers(index)); index += 1 }
  }

  def toNumbers(number: ToNumber): Conversion = values => {
    values.reserve(values.size, asBytes = false)
    var index = 0
    while (index < values.size) { values.numbers(index) = number(values, index); index += 1 }
  }

  def toBytes(bytes: (Values, Int) => Array[Byte]): Conversion = values => {
    values.reserve(values.size, asBytes = true)
    for (index <- 0 until values.size) values.setBytes(index, bytes(values, index))
  }

  /** Like a function, without boxing. */
  trait ToNumber {
    def apply(values: Values, index: Int): Long
  }
}
