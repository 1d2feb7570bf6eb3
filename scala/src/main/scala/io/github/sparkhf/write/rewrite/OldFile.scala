package io.github.sparkhf.write.rewrite

import java.io.EOFException
import java.io.IOException
import java.io.InputStream
import java.io.OutputStream

import scala.collection.immutable.SortedSet

import org.apache.commons.io.IOUtils

import io.github.sparkhf.formats.parquet.ArrowHints
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.RowGroup
import io.github.sparkhf.hub.xet.OldContent
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.store.DataFile

/** A Parquet file, and where its pieces lie. */
private final class OldFile(val file: DataFile, val footer: Footer) {
  val rows: Long = footer.rowGroups.map(_.rows).sum

  private val footerStart = file.size - footer.length - 8
  private val leaves = footer.schema.leaves.indices

  private lazy val starts: SortedSet[Long] = {
    val others = footer.rowGroups.flatMap(_.chunks).flatMap { chunk =>
      Seq(chunk.getColumn_index_offset, chunk.getOffset_index_offset, chunk.getMeta_data.getBloom_filter_offset)
    }
    SortedSet(footerStart) ++ others ++ footer.rowGroups.flatMap(group => leaves.map(group.range(_).start))
  }

  /** Whether each chunk lies in this file, unencrypted, exactly where the footer says. */
  def hasMovableChunks: Boolean = {
    val ranges = footer.rowGroups.flatMap(group => leaves.map(group.range))
    val isPlain =
      !footer.metadata.isSetEncryption_algorithm && !footer.rowGroups.exists(_.chunks.exists(_.isSetFile_path))
    isPlain && !OldFile.MisstatesSizes.pattern.matcher(footer.createdBy).matches &&
    ranges.map(_.start).distinct.size == ranges.size &&
    ranges.forall(range => range.start >= Footer.Magic.length && range.length > 0 && from(range.start).contains(range))
  }

  /** Up to the next piece, or nothing if it starts in or after the footer. */
  def from(start: Long): ByteRange =
    ByteRange(start, if (start >= footerStart) start else starts.iteratorFrom(start + 1).next())

  def columnIndex(group: RowGroup, leaf: Int): Option[ByteRange] =
    index(group.chunks(leaf).getColumn_index_offset, group.chunks(leaf).getColumn_index_length)

  def offsetIndex(group: RowGroup, leaf: Int): Option[ByteRange] =
    index(group.chunks(leaf).getOffset_index_offset, group.chunks(leaf).getOffset_index_length)

  /** The footer need not give its length, so this reaches to the next piece of the file. */
  def bloomFilter(group: RowGroup, leaf: Int): Option[ByteRange] = {
    val start = group.chunks(leaf).getMeta_data.getBloom_filter_offset
    if (start > 0 && start < footerStart) Some(from(start)) else None
  }

  /** Whether the leaf's statistics follow an order that this Spark's Parquet library can name again. */
  def hasKnownOrder(leaf: Int): Boolean = {
    val orders = footer.metadata.getColumn_orders
    orders == null || leaf < orders.size && orders.get(leaf).isSetTYPE_ORDER
  }

  /**
   * The leaves each of whose chunks may list values of other row groups, since the writer had one dictionary for the
   * whole column.
   */
  lazy val categorical: Set[Int] = ArrowHints.dictionaries(footer.properties) match {
    case Some(known) => known
    case None if OldFile.WritersOfCategories.exists(footer.createdBy.startsWith) =>
      leaves.filter(hasOneDictionarySize).toSet
    case None => Set.empty
  }

  private def hasOneDictionarySize(leaf: Int): Boolean = {
    val chunks = footer.rowGroups.map(_.chunks(leaf).getMeta_data).filter(_.getDictionary_page_offset > 0)
    val sizes = chunks.map(chunk => chunk.getData_page_offset - chunk.getDictionary_page_offset)
    sizes.size > 1 && sizes.distinct.size == 1
  }

  private def index(start: Long, length: Int): Option[ByteRange] = {
    val range = ByteRange(start, start + length)
    if (start > 0 && length > 0 && from(start).contains(range)) Some(range) else None
  }
}

private object OldFile {

  /** These store enums and categoricals with one dictionary, and need not say which columns are such. */
  private val WritersOfCategories = Seq("DuckDB", "fastparquet", "parquet-cpp")

  /** These left the header of a dictionary out of a chunk's size. */
  private val MisstatesSizes = """parquet-mr( version 1\.[0-2]\..*| *\(.*|)""".r
}

/** Old bytes whose chunks the upload does not know. */
private final class PlainContent(in: InputStream, upload: OutputStream) extends OldContent {
  override def read(): Int = in.read()

  override def read(target: Array[Byte], offset: Int, length: Int): Int = in.read(target, offset, length)

  override def copy(count: Long): Unit = {
    val buffer = new Array[Byte](math.min(count, 256L << 10).toInt)
    if (count > 0 && IOUtils.copyLarge(in, upload, 0, count, buffer) < count)
      throw new EOFException("the data ends early")
  }
}

/** The next so many bytes of some old content. */
private final class Passage(content: OldContent, length: Long) extends InputStream {
  if (length < 0) throw new IOException("two of its parts overlap")

  private var left = length

  override def available(): Int = math.min(left, Int.MaxValue.toLong).toInt

  override def read(): Int = if (left == 0) -1
  else {
    left -= 1
    content.read()
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int = if (length == 0) 0
  else if (left == 0) -1
  else {
    val count = content.read(target, offset, math.min(length, available()))
    if (count < 0) throw new EOFException("the data ends early")
    left -= count
    count
  }

  /** The next bytes, which must be used up before this passage is read again. */
  def take(count: Long): Passage = {
    left -= count
    new Passage(content, count)
  }

  def copyTo(file: NewFile, count: Long): Unit = {
    if (count < 0 || count > left) throw new EOFException("the data ends early")
    file.copy(content, count)
    left -= count
  }

  def copyRestTo(file: NewFile): Unit = copyTo(file, left)

  def skipRest(): Unit = if (left > 0) {
    val buffer = new Array[Byte](math.min(left, 64L << 10).toInt)
    while (left > 0) read(buffer)
  }
}
