package io.github.sparkhf.hub.xet

import java.io.EOFException
import java.io.InputStream
import java.util.ArrayDeque

import scala.collection.mutable

import io.github.sparkhf.hub.xet.Reconstruction.Term

/** Where the chunks of the old files of one upload lie. */
private[xet] final class OldChunks {
  private val xorbs = mutable.HashMap.empty[String, OldXorb]
  private val places = mutable.HashMap.empty[HashNode, Place]

  def find(chunk: HashNode): Option[Place] = places.get(chunk)

  def add(chunk: HashNode, xorbHash: String, index: Int): Unit = {
    val xorb = xorbs.getOrElseUpdate(xorbHash, new OldXorb(XetHash.parse(xorbHash)))
    xorb.chunks(index) = chunk
    places.getOrElseUpdate(chunk, Place(xorb, index))
  }

  private final class OldXorb(override val hash: XetHash) extends KnownXorb {
    val chunks: mutable.Map[Int, HashNode] = mutable.HashMap.empty

    override def holds(index: Int, chunk: HashNode): Boolean = chunks.get(index).contains(chunk)
  }
}

/**
 * A stored file, cut into chunks as it is read. Its terms say which xorb has each chunk by its number alone, so the
 * bytes may come from the CDN or the download cache. The file's hash proves in the end that the cuts were the same.
 */
private[xet] final class StoredContent(
    file: XetFile,
    terms: Seq[Term],
    content: InputStream,
    known: OldChunks,
    upload: XetUpload
) extends OldContent {
  private val places = terms.iterator.flatMap(term => (term.span.start until term.span.end).map(term -> _))
  private val nodes = mutable.ArrayBuffer.empty[HashNode]
  private val ready = new ArrayDeque[Chunk]
  private val chunker = new Chunker(_.foreach(note))
  private val buffer = new Array[Byte](Chunker.MaxChunkSize)

  private var cutBytes = 0L
  private var hasEnded = false

  /** How far the first of the ready chunks has been read. */
  private var position = 0

  override def read(): Int = {
    val byte = new Array[Byte](1)
    if (read(byte, 0, 1) < 0) -1 else byte(0) & 0xff
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int =
    if (!hasChunk) -1
    else {
      val count = math.min(length, ready.peek.bytes.length - position)
      System.arraycopy(ready.peek.bytes, position, target, offset, count)
      advance(count)
      count
    }

  override def copy(count: Long): Unit = {
    var left = count
    while (left > 0) {
      if (!hasChunk) throw new EOFException("the data ends early")
      val chunk = ready.peek
      val length = math.min(left, (chunk.bytes.length - position).toLong).toInt
      // A file's last chunk ends where the file does, which need not be a boundary in the new one.
      val isLast = hasEnded && ready.size == 1
      if (length == chunk.bytes.length && !isLast) upload.write(chunk) else upload.write(chunk.bytes, position, length)
      advance(length)
      left -= length
    }
  }

  private def advance(count: Int): Unit = {
    position += count
    if (position == ready.peek.bytes.length) {
      ready.remove()
      position = 0
    }
  }

  private def hasChunk: Boolean = {
    while (ready.isEmpty && !hasEnded) {
      val count = content.read(buffer)
      if (count >= 0) chunker.write(buffer, 0, count)
      else {
        chunker.finish().foreach(note)
        hasEnded = true
        if (Hashes.file(nodes.toVector).hex != file.hash) throw otherChunks
      }
    }
    !ready.isEmpty
  }

  private def note(chunk: Chunk): Unit = {
    if (!places.hasNext) throw otherChunks
    val (term, index) = places.next()
    cutBytes += chunk.bytes.length
    val isLastOfTerm = index == term.span.end - 1
    val reachesEndOfTerm = cutBytes >= term.position + term.size
    if (isLastOfTerm != reachesEndOfTerm) throw otherChunks
    known.add(chunk.node, term.span.xorb, index)
    nodes += chunk.node
    ready.add(chunk)
  }

  private def otherChunks = new ReuseFailed(s"'${file.path}' was cut into chunks in another way.")
}
