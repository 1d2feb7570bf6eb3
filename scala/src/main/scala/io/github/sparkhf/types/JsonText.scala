package io.github.sparkhf.types

import com.fasterxml.jackson.core.JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW
import com.fasterxml.jackson.core.JsonFactory.Feature.INTERN_FIELD_NAMES
import com.fasterxml.jackson.core.JsonFactoryBuilder
import com.fasterxml.jackson.core.json.JsonReadFeature
import org.apache.spark.unsafe.types.UTF8String

/** Checks the text of a `Json` value in place, without building its strings, numbers or tree. */
private object JsonText {
  private val parsers = new JsonFactoryBuilder()
    .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
    .disable(INTERN_FIELD_NAMES)
    .disable(FAIL_ON_SYMBOL_HASH_OVERFLOW)
    .build()

  def checked(text: UTF8String): UTF8String = {
    Misfit.unlessDone(new Misfit(s"${Misfit.quoted(text)} is not JSON")) {
      val bytes = text.getByteBuffer
      val start = bytes.position()
      // Jackson would skip a byte order mark, and take a zero for a sign of UTF-16. Python's parsers do neither.
      require(bytes.get(start) > 0 && (bytes.remaining == 1 || bytes.get(start + 1) != 0))
      val parser = parsers.createParser(bytes.array, bytes.arrayOffset + start, bytes.remaining)
      try require(parser.nextToken() != null && parser.skipChildren().nextToken() == null)
      finally parser.close()
    }
    text
  }
}
