package io.github.sparkhf.formats.parquet

import java.io.EOFException
import java.io.InputStream
import java.util.Arrays

import scala.collection.mutable.ArrayBuffer

import org.apache.parquet.format.ColumnMetaData

import io.github.sparkhf.types.Values

/** Reads one stored column a batch of rows at a time: the levels of its entries, and the values that are not null. */
final class LeafReader(val leaf: SchemaNode.Leaf) {
  val values = new Values
  var entries: Int = 0
  var repetitions: Array[Byte] = Array.emptyByteArray
  var definitions: Array[Byte] = Array.emptyByteArray

  private val isRepeated = leaf.levels.repetition > 0
  private val present = leaf.levels.present

  // The batch points into these pages. Earlier ones are reused, since clearing a new array costs as much as filling it.
  private val inUse = ArrayBuffer.empty[Array[Byte]]
  private val spare = ArrayBuffer.empty[Array[Byte]]

  private var budget: MemoryBudget = _
  private var pageMemory, batchMemory: MemoryBudget#Buffer = _
  private var copiedBytes = 0L

  // Each level of nesting has its own nulls and offsets, and growing an array takes as much again.
  private val bytesPerEntry = Pages.BytesPerValue + 4L * (present + 1)

  private var pages: Pages = _
  private var firstRows: Option[Iterator[Long]] = None
  private var position = 0
  private var row = 0L

  /** Call once, before the first chunk is opened. */
  private[parquet] def start(budget: MemoryBudget): Unit = {
    this.budget = budget
    pageMemory = new budget.Buffer
    batchMemory = new budget.Buffer
    pages = new Pages(leaf, budget, allocate, bytes => { copiedBytes += bytes; reserve(entries.toLong) })
  }

  /** @param pageRows the first row of each page, if the stream holds only some of the chunk's pages */
  def open(chunk: ColumnMetaData, stream: InputStream, pageRows: Option[Seq[Long]]): Unit = {
    pages.open(chunk, stream)
    firstRows = pageRows.map(_.iterator)
    position = 0
    row = 0
  }

  /** The open chunk's dictionary, if it has one. Ask before any row is read. */
  def dictionary(): Option[Values] = {
    nextPageIfDone()
    pages.dictionary
  }

  /** Reads so many rows, from a row of the row group that has not been passed. */
  def read(from: Long, rows: Int): Unit = {
    if (row < from) skipTo(from)
    clear()
    while (row < from + rows) { nextPageIfDone(); consume((from + rows - row).toInt) }
    finishRow()
    if (isRepeated && values.size.toLong * pages.longestInDictionary > LeafReader.SmallBatchBytes) checkRowSizes()
  }

  private def skipTo(from: Long): Unit = {
    // Without lists an entry is a row, so the rest of a page can be dropped unread.
    if (!isRepeated && row + pages.count - position <= from) {
      row += pages.count - position
      position = pages.count
    }
    while ({ if (row < from) nextPageIfDone(from); row < from }) { clear(); consume(math.min(from - row, 1024L).toInt) }
    finishRow()
  }

  /** Without a page index, a row may go on in the next page. */
  private def finishRow(): Unit =
    while (isRepeated && firstRows.isEmpty && position == pages.count && nextPage(0L)) consume(0)

  /** A list may repeat one long string of the dictionary, which costs nothing here, but Spark copies each. */
  private def checkRowSizes(): Unit = {
    var (value, rowBytes) = (0, 0L)
    for (entry <- 0 until entries) {
      if (repetitions(entry) == 0) { budget.checkValue(rowBytes); rowBytes = 0 }
      if (definitions(entry) == present) { rowBytes += values.lengths(value); value += 1 }
    }
    budget.checkValue(rowBytes)
  }

  private def reserve(entries: Long): Unit = batchMemory.growTo(entries * bytesPerEntry + copiedBytes)

  private def clear(): Unit = {
    entries = 0
    copiedBytes = 0
    values.size = 0
    if (inUse.size > 1) {
      spare ++= inUse.init
      inUse.remove(0, inUse.size - 1)
    }
  }

  private def allocate(size: Int): Array[Byte] = {
    while (spare.nonEmpty && spare.last.length < size) spare.remove(spare.size - 1)
    if (spare.isEmpty) pageMemory.growTo(inUse.foldLeft(size.toLong)(_ + _.length))
    inUse += (if (spare.nonEmpty) spare.remove(spare.size - 1) else Pages.roomFor(size))
    inUse.last
  }

  private def nextPageIfDone(wantedRow: Long = 0L): Unit =
    if (position == pages.count && !nextPage(wantedRow))
      throw new EOFException("a column has fewer rows than its row group")

  /** Passes over the pages that are known to end before the wanted row. */
  private def nextPage(wantedRow: Long): Boolean = {
    val isFound = pages.advance { pageEntries =>
      firstRows.foreach(rows => row = rows.next())
      val skips = !isRepeated && pageEntries > 0 && row + pageEntries <= wantedRow
      if (skips) row += pageEntries
      skips
    }
    if (isFound) position = 0
    else if (firstRows.isEmpty && !pages.isComplete) throw new EOFException("a column ends early")
    isFound
  }

  /** Takes entries from the current page, up to where more than `rows` rows would have begun. */
  private def consume(rows: Int): Unit = {
    var end = position
    if (isRepeated) {
      val (levels, count) = (pages.repetitions, pages.count)
      var begun = 0
      while (end < count && (levels(end) != 0 || begun < rows)) { if (levels(end) == 0) begun += 1; end += 1 }
      row += begun
    } else {
      end += math.min(rows, pages.count - position)
      row += end - position
    }
    reserve(entries.toLong + end - position)
    if (isRepeated) repetitions = appended(pages.repetitions, end, repetitions)
    var stored = end - position
    if (present > 0) {
      val levels = pages.definitions
      var index = position
      while (index < end) { if (levels(index) != present) stored -= 1; index += 1 }
      definitions = appended(levels, end, definitions)
    }
    pages.values.append(values, stored, leaf.kind.isBytes)
    entries += end - position
    position = end
  }

  private def appended(levels: Array[Byte], end: Int, batch: Array[Byte]): Array[Byte] = {
    val size = Math.addExact(entries, end - position)
    val target = if (batch.length >= size) batch else Arrays.copyOf(batch, math.max(size, 2 * batch.length))
    System.arraycopy(levels, position, target, entries, end - position)
    target
  }
}

object LeafReader {
  private val SmallBatchBytes = 64L << 20

  /** A reader of one whole chunk, from a stream whose `available` is all that it has left. */
  def of(leaf: SchemaNode.Leaf, chunk: ColumnMetaData, stream: InputStream): LeafReader = {
    val reader = new LeafReader(leaf)
    reader.start(new MemoryBudget(chunk.getTotal_compressed_size))
    reader.open(chunk, stream, pageRows = None)
    reader
  }
}
