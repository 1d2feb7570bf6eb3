package io.github.sparkhf.write.jsonl

import java.io.OutputStream

import scala.collection.mutable

import com.fasterxml.jackson.core.JsonFactory
import com.fasterxml.jackson.core.JsonFactoryBuilder
import com.fasterxml.jackson.core.StreamWriteFeature
import org.apache.commons.io.output.CountingOutputStream
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.task.DatasetEncoding
import io.github.sparkhf.write.task.Encoded
import io.github.sparkhf.write.task.FileEncoder

/** Files with one JSON object a line. They say nothing of their types, so the card must have the features. */
final case class JsonLinesEncoding(schema: StructType, features: Features, binding: Set[String], declared: Set[String])
    extends DatasetEncoding {

  override def format: FileFormat = FileFormat.JsonLines

  override def open(out: OutputStream): FileEncoder = new JsonLinesEncoder(this, out)
}

private final class JsonLinesEncoder(encoding: JsonLinesEncoding, out: OutputStream) extends FileEncoder {
  import JsonLinesEncoder._

  private val counted = new CountingOutputStream(out)
  private val json = factory.createGenerator(counted)
  private val misfits = mutable.Set.empty[String]
  private val timeLikeTexts = new TimeLikeTexts
  private val lineLimit = new LineLimit(encoding)
  private val rows = new RowWriter(encoding, json, timeLikeTexts, path => misfits += path.mkString("."))

  override def write(row: InternalRow): Unit = {
    val start = size
    rows.write(row)
    lineLimit.check(row, size - start)
    json.writeRaw('\n')
    timeLikeTexts.endRow(size)
  }

  override def size: Long = counted.getByteCount + json.getOutputBuffered

  override def finish(): Encoded = {
    timeLikeTexts.endBatch()
    val rowBytes = size
    // The Hub's storage for large files takes no empty one.
    if (rowBytes == 0) json.writeRaw('\n')
    json.close()
    Encoded(rowBytes, misfits.toSet)
  }
}

private object JsonLinesEncoder {
  val factory: JsonFactory =
    new JsonFactoryBuilder().rootValueSeparator("").disable(StreamWriteFeature.AUTO_CLOSE_TARGET).build()
}
