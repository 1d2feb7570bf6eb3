package io.github.sparkhf.write.parquet

import java.util.Arrays
import java.util.BitSet

import scala.annotation.nowarn

import org.apache.parquet.bytes.BytesInput
import org.apache.parquet.bytes.BytesUtils
import org.apache.parquet.bytes.HeapByteBufferAllocator
import org.apache.parquet.column.Encoding
import org.apache.parquet.column.page.DictionaryPage
import org.apache.parquet.column.values.ValuesWriter
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridEncoder
import org.apache.spark.unsafe.types.UTF8String

/**
 * The strings or binaries of one column chunk, page by page. As in Parquet's own writer, they go through a dictionary
 * until it is full, unless it saves nothing on the first page.
 */
private final class ByteStringWriter(wantsDictionary: Boolean, dictionaryBytes: Int) extends ValuesWriter {
  import ByteStringWriter._

  private val plain = new PlainBytes
  private var dictionary = new ByteStringDictionary(dictionaryBytes)
  private var usesDictionary = wantsDictionary

  /** How many of the dictionary's entries the ended pages may name. */
  private var usedEntries = 0

  // The open page, while it goes through the dictionary.
  private var numbers = new Array[Int](16)
  private val inPage = new BitSet
  private var count = 0
  private var plainBytes = 0L

  /** False if the page is known to have the value already, so that it cannot change the page's bounds. */
  def add(value: UTF8String): Boolean = {
    val number = if (usesDictionary) dictionary.numberOf(value) else ByteStringDictionary.Full
    if (number == ByteStringDictionary.Full) {
      if (usesDictionary) giveUpDictionary()
      plain.add(value)
      true
    } else {
      if (count == numbers.length) numbers = Arrays.copyOf(numbers, 2 * count)
      numbers(count) = number
      count += 1
      plainBytes += PlainBytes.LengthBytes + value.numBytes
      val isNew = !inPage.get(number)
      if (isNew) inPage.set(number)
      isNew
    }
  }

  /** Gives these values the next places in the dictionary, which is then kept even if it saves nothing. */
  def enlist(values: Seq[UTF8String]): Unit = if (usesDictionary && values.nonEmpty) {
    values.foreach(dictionary.numberOf)
    usedEntries = dictionary.size
  }

  /** Ends the page, which settles its encoding. */
  override def getBytes: BytesInput =
    if (!usesDictionary) BytesInput.from(plain.array, 0, plain.size)
    else {
      val encoded = encodedNumbers()
      if (usedEntries > 0 || encoded.size + dictionary.bytes < plainBytes) {
        usedEntries = dictionary.size
        encoded
      } else {
        giveUpDictionary()
        getBytes
      }
    }

  override def getEncoding: Encoding = if (usesDictionary) DictionaryEncoding else Encoding.PLAIN

  override def reset(): Unit = {
    plain.clear()
    inPage.clear()
    count = 0
    plainBytes = 0
  }

  override def toDictPageAndClose(): DictionaryPage =
    if (usedEntries == 0) null else new DictionaryPage(dictionary.page(usedEntries), usedEntries, DictionaryEncoding)

  override def getBufferedSize: Long = if (usesDictionary) plainBytes else plain.size.toLong

  override def getAllocatedSize: Long = plain.array.length.toLong + dictionary.bytes

  override def memUsageString(prefix: String): String = s"$prefix $getEncoding $getAllocatedSize bytes"

  private def giveUpDictionary(): Unit = {
    for (index <- 0 until count) plain.add(dictionary.entry(numbers(index)))
    if (usedEntries == 0) dictionary = new ByteStringDictionary(0)
    usesDictionary = false
  }

  private def encodedNumbers(): BytesInput = {
    val width = BytesUtils.getWidthFromMaxInt(dictionary.size - 1)
    val expectedBytes = 64 + count / 8 * width
    val encoder = new RunLengthBitPackingHybridEncoder(width, expectedBytes, expectedBytes, new HeapByteBufferAllocator)
    for (index <- 0 until count) encoder.writeInt(numbers(index))
    BytesInput.concat(BytesInput.from(Array(width.toByte)), encoder.toBytes)
  }
}

private object ByteStringWriter {

  /** The name that the first version of the format has for it, and that the other columns use. */
  @nowarn("cat=deprecation")
  private val DictionaryEncoding = Encoding.PLAIN_DICTIONARY
}
