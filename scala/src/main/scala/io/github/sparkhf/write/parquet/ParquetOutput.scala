package io.github.sparkhf.write.parquet

import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.io.OutputStream

import org.apache.parquet.bytes.BytesUtils
import org.apache.parquet.format.LogicalType
import org.apache.parquet.format.NullType
import org.apache.parquet.format.Util
import org.apache.parquet.hadoop.ParquetFileWriter
import org.apache.parquet.io.OutputFile
import org.apache.parquet.io.PositionOutputStream

import io.github.sparkhf.common.Collections

/** A stream as the file that Parquet's writer wants. */
private final class ParquetOutput(out: OutputStream) extends PositionOutputStream with OutputFile {

  // Page headers and the footer come a few bytes at a time.
  private val buffered = new java.io.BufferedOutputStream(out, 8 << 10)
  private var target: OutputStream = buffered
  private var written = 0L

  def position: Long = written

  /**
   * Runs what ends the file, and gives the marked leaf columns the type null. The format has always had that type, but
   * the library could not write it before 1.16, so it is set in the finished footer.
   */
  def withNullColumns(isNull: Seq[Boolean])(end: => Unit): Unit = {
    if (!isNull.contains(true)) end
    else {
      val held = new ByteArrayOutputStream()
      target = held
      end
      val tail = held.toByteArray
      val footerStart = tail.length - 8 - BytesUtils.readIntLittleEndian(tail, tail.length - 8)
      val footer = Util.readFileMetaData(new ByteArrayInputStream(tail, footerStart, tail.length - footerStart))
      for ((leaf, true) <- Collections.fromJava(footer.getSchema).filter(_.isSetType).zip(isNull))
        leaf.setLogicalType(LogicalType.UNKNOWN(new NullType))
      held.reset()
      Util.writeFileMetaData(footer, held)
      buffered.write(tail, 0, footerStart)
      held.writeTo(buffered)
      BytesUtils.writeIntLittleEndian(buffered, held.size)
      buffered.write(ParquetFileWriter.MAGIC)
    }
    buffered.flush()
  }

  override def write(byte: Int): Unit = {
    target.write(byte)
    written += 1
  }

  override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
    target.write(bytes, offset, length)
    written += length
  }

  override def getPos: Long = written

  override def create(blockSizeHint: Long): PositionOutputStream = this

  override def createOrOverwrite(blockSizeHint: Long): PositionOutputStream = this

  override def supportsBlockSize: Boolean = false

  override def defaultBlockSize: Long = 0
}
