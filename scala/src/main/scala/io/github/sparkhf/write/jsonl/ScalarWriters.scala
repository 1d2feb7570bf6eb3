package io.github.sparkhf.write.jsonl

import com.fasterxml.jackson.core.JsonGenerator
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.JsonLinesErrors.unsupportedType
import io.github.sparkhf.errors.JsonLinesErrors.unsupportedValue
import io.github.sparkhf.types.DType._
import io.github.sparkhf.types._

/**
 * Writers of scalars that are not null. `datasets` parses a value without knowing its feature and casts it afterwards,
 * so each is spelt in a way that passes both steps unchanged.
 */
private final class ScalarWriters(json: JsonGenerator, timeLikeTexts: TimeLikeTexts) {

  /** @param reader gives values of the dtype */
  def of(dtype: DType, reader: ScalarReader, path: String): ValueWriter = (dtype, reader) match {
    case (_: Text, read: BytesReader) =>
      val seen = timeLikeTexts.watch(path)
      (from, at) => {
        val text = read(from, at)
        seen.see(text)
        writeText(text)
      }
    // As a number, it would be rounded to a double.
    case (_: Exact, _) =>
      val spell = spelling(dtype)
      (from, at) => writeText(spell(reader.boxed(from, at)))
    case (_: Date | _: Timestamp, read: NumberReader) =>
      val spell = spelling(dtype)
      (from, at) => writeTime(spell(read(from, at)).toString, path)
    case (_: Time, _) => throw unsupportedType(path, "times of day")
    case (Bool, read: NumberReader) => (from, at) => json.writeBoolean(read(from, at) != 0)
    case (Floating(bits), read: NumberReader) =>
      (from, at) => writeFloat(Floats.valueOf(read(from, at), bits), bits, path)
    case (Whole(64, false), read: NumberReader) => (from, at) => writeUnsigned(read(from, at), path)
    case (_, read: NumberReader) => (from, at) => json.writeNumber(read(from, at))
    case (_, _: BytesReader) => throw unsupportedType(path, "binary values")
  }

  /** For the feature `Json`, which no file can lose halfway: its values are written as JSON and not as strings. */
  def ofDocuments(scalar: ValuePlan.Scalar, path: String): ValueWriter = {
    val read = scalar.converted
    val copier = new DocumentCopier(json, path)
    (from, at) => copier.copy(read.boxed(from, at).asInstanceOf[UTF8String])
  }

  private def spelling(dtype: DType): Any => UTF8String = {
    val cast = Casts.between(dtype, Text(), isDeclared = true).get
    value => cast(value).asInstanceOf[UTF8String]
  }

  private def writeText(text: UTF8String): Unit = {
    val bytes = text.getByteBuffer
    json.writeUTF8String(bytes.array, bytes.arrayOffset + bytes.position(), bytes.remaining)
  }

  private def writeTime(text: String, path: String): Unit =
    if (text.head.isDigit && !text.startsWith("0000")) json.writeString(text)
    else throw unsupportedValue(path, s"$text is outside the years 1 to 9999")

  /** Readers parse a double, which for a few floats does not round to the float that has the same digits. */
  private def writeFloat(number: Double, bits: Int, path: String): Unit =
    if (number.isNaN || number.isInfinite) throw unsupportedValue(path, s"JSON has no $number")
    else if (bits != 32) json.writeNumber(number)
    else {
      val digits = number.toFloat.toString
      if (digits.toDouble.toFloat == number.toFloat) json.writeNumber(digits) else json.writeNumber(number)
    }

  private def writeUnsigned(bits: Long, path: String): Unit =
    if (bits >= 0) json.writeNumber(bits)
    else throw unsupportedValue(path, s"`datasets` would round ${java.lang.Long.toUnsignedString(bits)} to a float")
}
