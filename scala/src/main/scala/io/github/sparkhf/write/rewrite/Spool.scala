package io.github.sparkhf.write.rewrite

import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.io.File
import java.io.InputStream
import java.io.OutputStream
import java.io.RandomAccessFile
import java.io.SequenceInputStream
import java.util.UUID

import scala.collection.mutable.ArrayBuffer

import org.apache.parquet.bytes.BytesInput

import io.github.sparkhf.compat.Cluster
import io.github.sparkhf.compat.LocalEncryption

/** Keeps bytes for later: the first few megabytes in memory, and the rest in a file on Spark's local disk. */
private final class Spool extends AutoCloseable {
  import Spool._

  private var inMemory = 0L
  private var path: File = _
  private var file: RandomAccessFile = _

  /** Gives the way to get the bytes back. */
  def keep(bytes: Array[Byte]): Piece =
    if (inMemory + bytes.length <= MemoryBytes) {
      inMemory += bytes.length
      () => bytes
    } else keepOnDisk(LocalEncryption.encrypt(bytes), bytes.length)

  /** For a page that is read back in one call, after which it again takes no memory. */
  def keepPage(page: BytesInput): BytesInput = {
    val bytes = new ByteArrayOutputStream(Math.toIntExact(page.size))
    page.writeAllTo(bytes)
    val piece = keep(bytes.toByteArray)
    val stream = new InputStream {
      private var position = 0

      override def read(): Int = {
        position += 1
        piece()(position - 1) & 0xff
      }

      override def read(target: Array[Byte], offset: Int, length: Int): Int = {
        System.arraycopy(piece(), position, target, offset, length)
        position += length
        length
      }
    }
    BytesInput.from(stream, Math.toIntExact(page.size))
  }

  override def close(): Unit = if (file != null) {
    file.close()
    path.delete()
  }

  private def keepOnDisk(stored: Array[Byte], plainLength: Int): Piece = {
    if (file == null) {
      path = Cluster.localPath(s"huggingface-spool-${UUID.randomUUID()}")
      file = new RandomAccessFile(path, "rw")
    }
    val (offset, length) = (file.length, stored.length)
    file.seek(offset)
    file.write(stored)
    () => {
      val found = new Array[Byte](length)
      file.seek(offset)
      file.readFully(found)
      LocalEncryption.decrypt(found, plainLength)
    }
  }
}

private object Spool {
  type Piece = () => Array[Byte]

  private val MemoryBytes = 8L << 20

  def using[A](work: Spool => A): A = {
    val spool = new Spool
    try work(spool)
    finally spool.close()
  }
}

/** Bytes that are written once to a spool, and can then be read any number of times. */
private final class Tape(spool: Spool) extends OutputStream {
  private val pieces = ArrayBuffer.empty[Spool.Piece]
  private var open = new ByteArrayOutputStream

  override def write(byte: Int): Unit = open.write(byte)

  override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
    open.write(bytes, offset, length)
    if (open.size >= Tape.PieceBytes) flush()
  }

  /** Hands what it holds to the spool. */
  override def flush(): Unit = if (open.size > 0) {
    pieces += spool.keep(open.toByteArray)
    open = new ByteArrayOutputStream
  }

  def play(): InputStream = {
    flush()
    val rest = pieces.iterator
    new SequenceInputStream(new java.util.Enumeration[InputStream] {
      override def hasMoreElements: Boolean = rest.hasNext
      override def nextElement(): InputStream = new ByteArrayInputStream(rest.next().apply())
    })
  }
}

private object Tape {
  private val PieceBytes = 256 << 10
}
