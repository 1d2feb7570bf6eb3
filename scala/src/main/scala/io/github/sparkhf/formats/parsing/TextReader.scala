package io.github.sparkhf.formats.parsing

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.formats.api._
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile

/** A dataset in any text format. `reading` gives the rows that hold the columns it is passed. */
final class TextReader(
    texts: TextFiles,
    override val schema: StructType,
    reading: StructType => TextParser[InternalRow]
) extends FormatReader {

  override def isSplittable(file: DataFile): Boolean = texts.isSplittable(file)

  override def decoder(request: ScanRequest): Decoder = new TextDecoder(texts, reading(request.columns))
}

private final class TextDecoder(texts: TextFiles, reading: TextParser[InternalRow]) extends Decoder {
  override def prepare(part: FilePart, input: PartInput): PreparedPart = {
    val parse = texts.prepare(part, input, reading, Quota.unlimited)
    () => parse()
  }
}

/** Rows from a function that gives the next, or null. It is called no earlier than needed, so a row may be reused. */
final class RowIterator(advance: () => InternalRow) extends Iterator[InternalRow] {
  private var row: InternalRow = _
  private var isDone = false

  override def hasNext: Boolean = {
    if (row == null && !isDone) {
      row = advance()
      isDone = row == null
    }
    !isDone
  }

  override def next(): InternalRow = {
    if (!hasNext) throw new NoSuchElementException("no more rows")
    val result = row
    row = null
    result
  }
}
