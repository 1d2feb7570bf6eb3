package io.github.sparkhf.hub.xet

import scala.collection.mutable

/**
 * Decides where each chunk of a file lives: in a stored xorb, in an earlier xorb of this file, or in the open one.
 *
 * @param send
 *   uploads a full xorb, and gives a way to wait for its packed length
 */
private[xet] final class FileLayout(findStored: HashNode => Option[Place], send: (XetHash, Seq[Chunk]) => () => Int) {
  import FileLayout._

  private val nodes = mutable.ArrayBuffer.empty[HashNode]
  private val runs = mutable.ArrayBuffer.empty[Run]
  private val own = mutable.HashMap.empty[XetHash, Place]
  private val sent = mutable.ArrayBuffer.empty[(NewXorb, () => Int)]
  private val openChunks = mutable.ArrayBuffer.empty[Chunk]
  private var open = new NewXorb
  private var openSize = 0

  /** The bytes waiting in the open xorb. */
  def openBytes: Int = openSize

  def knows(chunk: HashNode): Boolean = find(chunk).nonEmpty

  def add(chunk: Chunk): Unit = {
    val node = chunk.node
    if (runs.lastOption.exists(run => run.xorb.holds(run.end, node))) runs.last.end += 1
    else {
      val mayJump = runs.size < FreeTerms + nodes.size / ChunksPerTerm
      val place = (if (mayJump) find(node) else None).getOrElse(store(chunk, node))
      if (runs.lastOption.exists(run => (run.xorb eq place.xorb) && run.end == place.index)) runs.last.end += 1
      else runs += new Run(place.xorb, place.index, nodes.size)
    }
    nodes += node
    if (openSize >= XorbSize) seal()
  }

  /** Sends the open xorb, however little it holds. */
  def seal(): Unit = if (openChunks.nonEmpty) {
    sent += open -> send(open.hash, openChunks.toVector)
    open = new NewXorb
    openChunks.clear()
    openSize = 0
  }

  /** Waits until every xorb is stored, and describes the file and its new xorbs. */
  def finish(sha256: Option[XetHash]): (Shard.File, Seq[Shard.Listing]) = {
    seal()
    val all = nodes.toVector
    val terms = runs.toVector.map { run =>
      Shard.Term(run.xorb.hash, run.start, all.slice(run.firstInFile, run.firstInFile + run.end - run.start))
    }
    val file = Shard.File(Hashes.file(all), terms, sha256)
    // Repetitive content can fill the same xorb twice.
    (
      file,
      sent.toVector.map { case (xorb, length) => Shard.Listing(xorb.hash, xorb.nodes.toVector, length()) }.distinct
    )
  }

  private def find(chunk: HashNode): Option[Place] = own.get(chunk.hash).orElse(findStored(chunk))

  private def store(chunk: Chunk, node: HashNode): Place = {
    val place = Place(open, open.nodes.size)
    open.nodes += node
    openChunks += chunk
    openSize += chunk.bytes.length
    own.getOrElseUpdate(node.hash, place)
    place
  }
}

private[xet] object FileLayout {

  /**
   * An eighth of what the protocol allows. A connection moves about 100 MB/s and a task can only wait while its last
   * xorb goes up, so small xorbs side by side end sooner, and in less memory.
   */
  val XorbSize: Int = 8 << 20

  // Each term costs every reader a request. Past this allowance, a known chunk is stored again to make longer terms.
  private val FreeTerms = 128
  private val ChunksPerTerm = 8

  private final class NewXorb extends KnownXorb {
    val nodes: mutable.ArrayBuffer[HashNode] = mutable.ArrayBuffer.empty

    /** First asked for when the xorb is sealed. */
    override lazy val hash: XetHash = Hashes.xorb(nodes.toVector)

    override def holds(index: Int, chunk: HashNode): Boolean = index < nodes.size && nodes(index) == chunk
  }

  /** A term that is still growing. */
  private final class Run(val xorb: KnownXorb, val start: Int, val firstInFile: Int) {
    var end: Int = start + 1
  }
}
