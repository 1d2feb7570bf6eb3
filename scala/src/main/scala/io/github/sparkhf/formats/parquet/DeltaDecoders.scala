package io.github.sparkhf.formats.parquet

import java.io.IOException
import java.util.Arrays

import org.apache.parquet.bytes.ByteBufferInputStream
import org.apache.parquet.bytes.BytesUtils
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader

import io.github.sparkhf.prefetch.Slice
import io.github.sparkhf.types.Values

/** The delta encodings. The library unpacks their numbers, but would allocate any size that a page claims. */
private object DeltaDecoders {
  private val MaxBlockValues = 1 << 16

  /** The memory that the library takes for each value of a page. */
  val BytesPerValue: Int = 16

  /** A run of at most `count` numbers, which is read when first needed, since a page of nulls may be empty. */
  private final class Run(data: => Slice, count: Int) {

    /** `rest` is what follows the run. */
    lazy val (numbers: DeltaBinaryPackingValuesReader, rest: Slice) = {
      val header, in = ByteBufferInputStream.wrap(data.littleEndian)
      val blockValues, miniBlocks, total = BytesUtils.readUnsignedVarInt(header)
      if (blockValues > MaxBlockValues || miniBlocks <= 0 || miniBlocks > blockValues || total < 0 || total > count)
        throw new IOException("a page of deltas has an impossible header")
      val reader = new DeltaBinaryPackingValuesReader
      reader.initFromPage(count, in)
      (reader, data.drop(in.position.toInt))
    }
  }

  final class Integers(data: Slice, count: Int, width: Int) extends ValueDecoder {
    private val run = new Run(data, count)

    override protected def fill(values: Values, from: Int, until: Int): Unit =
      for (index <- from until until)
        values.numbers(index) = if (width == 4) run.numbers.readInteger().toLong else run.numbers.readLong()
  }

  /** The lengths of all strings, and then their bytes. */
  final class ByteStrings(data: => Slice, count: Int) extends ValueDecoder {
    private val lengths = new Run(data, count)
    private var rest: Slice = _

    def next(): Slice = {
      if (rest == null) rest = lengths.rest
      val string = rest.take(lengths.numbers.readInteger())
      rest = rest.drop(string.length)
      string
    }

    override protected def fill(values: Values, from: Int, until: Int): Unit = for (index <- from until until) {
      val string = next()
      values.setBytes(index, string.bytes, string.offset, string.length)
    }
  }

  /**
   * How much each string shares with the one before it, and then what each adds.
   *
   * @param onCopy
   *   told the size of each new array before it is allocated
   */
  final class SharedPrefixes(data: Slice, count: Int, onCopy: Int => Unit) extends ValueDecoder {
    private val prefixes = new Run(data, count)
    private val suffixes = new ByteStrings(prefixes.rest, count)
    private var previous = Array.emptyByteArray

    override protected def fill(values: Values, from: Int, until: Int): Unit = for (index <- from until until) {
      val (shared, suffix) = (prefixes.numbers.readInteger(), suffixes.next())
      if (shared < 0 || shared > previous.length) throw new IOException("a string shares more than the one before has")
      if (shared < previous.length || suffix.length > 0) {
        onCopy(shared + suffix.length)
        previous = Arrays.copyOf(previous, shared + suffix.length)
        System.arraycopy(suffix.bytes, suffix.offset, previous, shared, suffix.length)
      }
      values.setBytes(index, previous)
    }
  }
}
