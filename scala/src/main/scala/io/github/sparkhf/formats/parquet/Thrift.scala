package io.github.sparkhf.formats.parquet

import java.io.ByteArrayOutputStream
import java.io.IOException
import java.io.InputStream

import org.apache.parquet.format.InterningProtocol
import shaded.parquet.org.apache.thrift.TBase
import shaded.parquet.org.apache.thrift.TException
import shaded.parquet.org.apache.thrift.protocol._
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport

/** Parquet's metadata. In reading, the library's own `Util` allocates any size that they claim, and nests without end. */
object Thrift {
  private val MaxDepth = 64

  /** Fills the structure from a stream whose `available` is all that it has left. */
  def read[A <: TBase[_, _]](structure: A, in: InputStream): A = {
    try structure.read(new InterningProtocol(new BoundedProtocol(in, in.available().toLong)))
    catch {
      case failure: TException => throw new IOException(s"its metadata are damaged: ${failure.getMessage}", failure)
    }
    structure
  }

  def bytes(structure: TBase[_, _]): Array[Byte] = {
    val out = new ByteArrayOutputStream
    structure.write(new TCompactProtocol(new TIOStreamTransport(out)))
    out.toByteArray
  }

  /** Each item of a string or a list takes at least a byte, so none has more items than there are bytes. */
  private final class BoundedProtocol(in: InputStream, bytes: Long)
      extends TCompactProtocol(new TIOStreamTransport(in), bytes, bytes) {
    private var depth = 0

    override def readStructBegin(): TStruct = { enter(); super.readStructBegin() }
    override def readStructEnd(): Unit = { depth -= 1; super.readStructEnd() }

    // A set begins as a list.
    override def readListBegin(): TList = { enter(); super.readListBegin() }
    override def readListEnd(): Unit = depth -= 1
    override def readSetEnd(): Unit = depth -= 1

    override def readMapBegin(): TMap = { enter(); super.readMapBegin() }
    override def readMapEnd(): Unit = depth -= 1

    private def enter(): Unit = {
      depth += 1
      if (depth > MaxDepth) throw new IOException(s"its metadata are nested deeper than the limit of $MaxDepth levels")
    }
  }
}
