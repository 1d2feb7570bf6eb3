package io.github.sparkhf.write.jsonl

import java.io.ByteArrayOutputStream

import org.apache.spark.sql.catalyst.InternalRow

import io.github.sparkhf.errors.JsonLinesErrors
import io.github.sparkhf.types.FeatureTypes

/**
 * Refuses a row that is too long for pyarrow 27, whatever its block size, since `datasets` then loads nothing of the
 * config. If there is a `Json` column, `datasets` writes each line anew with more escapes, and that length counts.
 */
private final class LineLimit(encoding: JsonLinesEncoding) {
  import LineLimit._

  private val isWrittenAnew = FeatureTypes.holdsJson(encoding.features)

  def check(row: InternalRow, lineBytes: Long): Unit =
    if (lineBytes > MaxBytes) throw JsonLinesErrors.lineTooLong(lineBytes, MaxBytes)
    else if (isWrittenAnew && lineBytes * MostGrowth > MaxBytes) {
      val escapedBytes = lineOf(row).iterator.map(lengthWhenEscaped).sum
      if (escapedBytes > MaxBytes) throw JsonLinesErrors.escapedLineTooLong(escapedBytes, MaxBytes)
    }

  private def lineOf(row: InternalRow): Array[Byte] = {
    val line = new ByteArrayOutputStream
    val json = JsonLinesEncoder.factory.createGenerator(line)
    new RowWriter(encoding, json, new TimeLikeTexts, _ => ()).write(row)
    json.close()
    line.toByteArray
  }
}

private object LineLimit {
  private val MaxBytes = 1000000
  private val MostGrowth = 4

  /** At most, which is inside a `Json` value: that is escaped twice. A character counts with its first byte. */
  private def lengthWhenEscaped(byte: Byte): Int = (byte & 0xff) match {
    case '"' | '\\' => 2
    case '/' => 4
    case ascii if ascii < 0x80 => 1
    case continuation if continuation < 0xc0 => 0
    case ofOneEscape if ofOneEscape < 0xf0 => 7
    case _ => 14
  }
}
