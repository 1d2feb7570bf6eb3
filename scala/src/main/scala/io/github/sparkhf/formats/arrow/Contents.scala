package io.github.sparkhf.formats.arrow

import java.io.ByteArrayInputStream
import java.io.IOException
import java.io.InputStream
import java.io.SequenceInputStream
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.US_ASCII

import org.apache.arrow.flatbuf

import io.github.sparkhf.formats.api._
import io.github.sparkhf.prefetch._

/** A part's schema, and the streams that hold its messages. */
private final class Contents(val schema: ArrowSchema, val hasFooter: Boolean, streams: Seq[InputStream]) {
  def batches(wanted: ArrowField => Boolean): Iterator[ArrowBatch] = {
    val reader = new BatchReader(schema, wanted)
    // The format lets a stream just stop. `datasets` always ends its own with a mark, so one of those without it was cut.
    val needsEndMark = !hasFooter && schema.embedded.nonEmpty
    streams.iterator.flatMap(reader.batches(_, needsEndMark))
  }
}

private object Contents {
  type Open = Seq[ByteRange] => Seq[InputStream]

  private val Magic = "ARROW1".getBytes(US_ASCII)
  private val TrailerBytes = 10
  private val TailBytes = 64L << 10

  /** From the start of the file, which tells whether it has a footer. */
  def read(part: FilePart, input: PartInput, whole: InputStream)(open: Open): Contents = {
    val head = Streams.bytes(whole, Magic.length.toLong)
    if (head.sameElements(Magic)) {
      whole.close()
      fromFooter(part, input)(open).getOrElse(throw new IOException("its footer is missing"))
    } else {
      val schema = BatchReader.readSchema(new SequenceInputStream(new ByteArrayInputStream(head), whole))
      new Contents(schema, hasFooter = false, Seq(whole))
    }
  }

  /** Nothing if the file has no footer. A batch belongs to the part in which it starts. */
  def fromFooter(part: FilePart, input: PartInput)(open: Open): Option[Contents] = {
    def last(bytes: Long) = input.fetch(part.file, ByteRange(part.file.size - bytes, part.file.size))
    val tail = last(math.min(TailBytes, part.file.size))
    if (!tail.endsWith(Magic)) None
    else {
      val length = Slice(tail, tail.length - TrailerBytes, 4).littleEndian.getInt + TrailerBytes
      val bytes = if (length <= tail.length) tail.takeRight(length) else last(length.toLong)
      val footer = flatbuf.Footer.getRootAsFooter(ByteBuffer.wrap(bytes))
      def ranges(count: Int, block: Int => flatbuf.Block): Vector[ByteRange] =
        Iterator
          .range(0, count)
          .map(block)
          .map(b => ByteRange(b.offset, b.offset + b.metaDataLength + b.bodyLength))
          .toVector
      val batches = ranges(footer.recordBatchesLength, footer.recordBatches(_: Int))
      if (batches.exists(batch => batch.start < 0 || batch.end > part.file.size || batch.length <= 0))
        throw new IOException("its footer points outside the file")
      val own = batches.filter(batch => part.start <= batch.start && batch.start < part.end)
      val dictionaries = ranges(footer.dictionariesLength, footer.dictionaries(_: Int))
      Some(new Contents(new ArrowSchema(footer.schema), hasFooter = true, open(dictionaries ++ own)))
    }
  }
}
