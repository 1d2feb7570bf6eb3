package io.github.sparkhf.write.jsonl

import scala.collection.mutable

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.JsonLinesErrors
import io.github.sparkhf.formats.json.JsonDocuments

/**
 * `datasets` parses a file in batches of lines, and only then casts them to the features. Where all strings of a field
 * in a batch look like times, they are parsed as times and come back in another spelling. This follows those batches,
 * and refuses such a file.
 */
private final class TimeLikeTexts {
  import TimeLikeTexts._

  private val fields = mutable.ArrayBuffer.empty[Field]
  private var batchStart = 0L

  def watch(path: String): Field = {
    fields += new Field(path)
    fields.last
  }

  def endRow(fileBytes: Long): Unit = if (fileBytes - batchStart > BatchBytes) {
    endBatch()
    batchStart = fileBytes
  }

  def endBatch(): Unit = fields.foreach(_.endBatch())
}

private object TimeLikeTexts {
  private val BatchBytes = 10 << 20
  private val MaxTimeBytes = "2020-01-01T00:00:00+00:00".length
  private val KeptSpelling = """\d{4}-\d\d-\d\d \d\d:\d\d:\d\d""".r.pattern

  final class Field(path: String) {
    private var hasPlainText = false
    private var respelt: Option[String] = None

    def see(text: UTF8String): Unit = if (!hasPlainText) {
      if (text.numBytes > MaxTimeBytes || !JsonDocuments.isTime(text.toString)) hasPlainText = true
      else if (respelt.isEmpty && !KeptSpelling.matcher(text.toString).matches) respelt = Some(text.toString)
    }

    def endBatch(): Unit = {
      for (example <- respelt if !hasPlainText) throw JsonLinesErrors.textTakenForTime(path, example)
      hasPlainText = false
      respelt = None
    }
  }
}
