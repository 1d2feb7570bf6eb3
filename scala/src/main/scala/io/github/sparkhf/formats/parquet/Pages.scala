package io.github.sparkhf.formats.parquet

import java.io.IOException
import java.io.InputStream
import java.util.Arrays
import java.util.zip.CRC32

import org.apache.parquet.format.ColumnMetaData
import org.apache.parquet.format.CompressionCodec
import org.apache.parquet.format.Encoding
import org.apache.parquet.format.PageHeader
import org.apache.parquet.format.PageType

import io.github.sparkhf.prefetch.Slice
import io.github.sparkhf.prefetch.Streams
import io.github.sparkhf.types.Values

/** Walks the data pages of one column, chunk after chunk, holding only the current page. */
private final class Pages(
    leaf: SchemaNode.Leaf,
    budget: MemoryBudget,
    allocate: Int => Array[Byte],
    onCopy: Int => Unit
) {

  /** The current page: how many entries it has, their levels (where the column has any), and its values. */
  var count: Int = 0
  var repetitions: Array[Byte] = Array.emptyByteArray
  var definitions: Array[Byte] = Array.emptyByteArray
  var values: ValueDecoder = _

  /** The chunk's dictionary, once its first data page is reached. */
  var dictionary: Option[Values] = None

  /** The bytes of the longest string in the chunk's dictionary. */
  var longestInDictionary: Int = 0

  private val dictionaryMemory, levelMemory = new budget.Buffer
  private var stream: InputStream = _
  private var chunk: ColumnMetaData = _
  private var entriesLeft = 0L
  private var dictionaryBytes = Array.emptyByteArray

  /** @param stream its `available` must be all that it has left */
  def open(chunk: ColumnMetaData, stream: InputStream): Unit = {
    this.chunk = chunk
    this.stream = stream
    entriesLeft = chunk.getNum_values
    dictionary = None
    longestInDictionary = 0
    count = 0
  }

  /** Whether the pages so far hold all the entries that the chunk should have. */
  def isComplete: Boolean = entriesLeft <= 0

  /**
   * Moves to the next data page, if the chunk has one.
   *
   * @param skips
   *   is told how many entries each data page has, and says whether to pass over it undecoded
   */
  def advance(skips: Int => Boolean): Boolean = {
    var found = false
    while (!found && entriesLeft > 0 && stream.available() > 0) {
      val header = Thrift.read(new PageHeader, stream)
      val entries = header.getType match {
        case PageType.DATA_PAGE => Some(header.getData_page_header.getNum_values)
        case PageType.DATA_PAGE_V2 => Some(header.getData_page_header_v2.getNum_values)
        case _ => None
      }
      for (count <- entries) {
        if (count < 0 || count > entriesLeft) throw new IOException("a page has more values than its column")
        entriesLeft -= count
      }
      if (entries.exists(skips)) Streams.skip(stream, header.getCompressed_page_size.toLong)
      else {
        decode(header)
        found = entries.nonEmpty
      }
    }
    found
  }

  private def decode(header: PageHeader): Unit = {
    val body = Streams.slice(stream, header.getCompressed_page_size.toLong)
    // Damage to a size must not exhaust the heap. Some writers state too small a total, hence the leeway.
    if (header.getUncompressed_page_size > math.max(chunk.getTotal_uncompressed_size, 16L << 20))
      throw new IOException("a page is larger than its column")
    budget.checkValue(header.getUncompressed_page_size.toLong)
    if (header.isSetCrc) verify(header, body)
    header.getType match {
      case PageType.DICTIONARY_PAGE => readDictionary(header, body)
      case PageType.DATA_PAGE => readVersion1(header, body)
      case PageType.DATA_PAGE_V2 => readVersion2(header, body)
      case _ =>
    }
  }

  private def readDictionary(header: PageHeader, body: Slice): Unit = {
    if (dictionary.nonEmpty) throw new IOException("a column has two dictionaries")
    val size = header.getDictionary_page_header.getNum_values
    dictionaryMemory.growTo(header.getUncompressed_page_size + Pages.BytesPerValue * size)
    val data = Codecs.decompress(chunk.getCodec, body, header.getUncompressed_page_size, dictionarySpace)
    if (size > 8L * data.length + 1) throw new IOException("a dictionary is shorter than its header says")
    val entries = new Values
    ValueDecoder.plain(leaf.kind, data).append(entries, size, leaf.kind.isBytes)
    dictionary = Some(entries)
    if (leaf.kind.isBytes && leaf.levels.repetition > 0 && size > 0)
      longestInDictionary = Arrays.stream(entries.lengths).max.getAsInt
  }

  /**
   * No batch outlives its row group, so a dictionary of strings can take the last one's place. Numbers are copied out of
   * their page, and to keep it too would double the memory of a wide table.
   */
  private def dictionarySpace(size: Int): Array[Byte] = if (!leaf.kind.isBytes) new Array[Byte](size)
  else {
    if (dictionaryBytes.length < size) dictionaryBytes = Pages.roomFor(size)
    dictionaryBytes
  }

  private def readVersion1(header: PageHeader, body: Slice): Unit = {
    val page = header.getData_page_header
    var data = Codecs.decompress(chunk.getCodec, body, header.getUncompressed_page_size, allocate)
    def levels(max: Int, encoding: Encoding, target: Array[Byte]): Unit = if (max > 0) {
      if (encoding == Encoding.BIT_PACKED) data = data.drop(unpackOldLevels(data, max, target))
      else {
        val length = data.take(4).littleEndian.getInt
        decodeLevels(data.drop(4).take(length), max, target)
        data = data.drop(4).drop(length)
      }
    }
    start(page.getNum_values, page.getEncoding)
    levels(leaf.levels.repetition, page.getRepetition_level_encoding, repetitions)
    levels(leaf.levels.present, page.getDefinition_level_encoding, definitions)
    values = ValueDecoder(leaf.kind, page.getEncoding, data, count, dictionary, onCopy)
  }

  private def readVersion2(header: PageHeader, body: Slice): Unit = {
    val page = header.getData_page_header_v2
    val (first, second) = (page.getRepetition_levels_byte_length, page.getDefinition_levels_byte_length)
    start(page.getNum_values, page.getEncoding)
    decodeLevels(body.take(first), leaf.levels.repetition, repetitions)
    decodeLevels(body.drop(first).take(second), leaf.levels.present, definitions)
    val rest = body.drop(first).drop(second)
    val codec = if (page.isIs_compressed) chunk.getCodec else CompressionCodec.UNCOMPRESSED
    val data = Codecs.decompress(codec, rest, header.getUncompressed_page_size - first - second, allocate)
    values = ValueDecoder(leaf.kind, page.getEncoding, data, count, dictionary, onCopy)
  }

  private def start(entries: Int, encoding: Encoding): Unit = {
    count = entries
    val levelBytes = math.min(leaf.levels.repetition, 1) + math.min(leaf.levels.present, 1)
    val deltaBytes = if (encoding.name.startsWith("DELTA")) DeltaDecoders.BytesPerValue else 0
    levelMemory.growTo(entries.toLong * (levelBytes + deltaBytes))
    if (leaf.levels.repetition > 0 && repetitions.length < entries) repetitions = new Array[Byte](entries)
    if (leaf.levels.present > 0 && definitions.length < entries) definitions = new Array[Byte](entries)
  }

  private def decodeLevels(data: Slice, max: Int, target: Array[Byte]): Unit =
    if (max > 0) new HybridDecoder(data, bitWidth(max)).read(target, count)

  /** Levels as the first writers packed them, high bit first. Gives the bytes that they took. */
  private def unpackOldLevels(data: Slice, max: Int, target: Array[Byte]): Int = {
    val width = bitWidth(max)
    val packed = data.take(((count.toLong * width + 7) / 8).toInt)
    Arrays.fill(target, 0.toByte)
    for (bit <- 0 until count * width)
      target(bit / width) =
        (target(bit / width) << 1 | packed.bytes(packed.offset + bit / 8) >> (7 - bit % 8) & 1).toByte
    packed.length
  }

  private def bitWidth(max: Int): Int = 32 - Integer.numberOfLeadingZeros(max)

  private def verify(header: PageHeader, body: Slice): Unit = {
    val checksum = new CRC32
    checksum.update(body.bytes, body.offset, body.length)
    if (checksum.getValue.toInt != header.getCrc) throw new IOException("a page fails its checksum")
  }
}

private object Pages {

  /** The most that [[Values]] takes for each. */
  val BytesPerValue: Long = 12L

  /** With some to spare, so that the next page is likely to fit. */
  def roomFor(size: Int): Array[Byte] = new Array[Byte](size + math.min(size / 8, 1 << 20))
}
