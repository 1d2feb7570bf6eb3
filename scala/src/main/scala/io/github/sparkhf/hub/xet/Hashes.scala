package io.github.sparkhf.hub.xet

import java.nio.charset.StandardCharsets.US_ASCII

/** A chunk, or a subtree of chunks. */
private[xet] final case class HashNode(hash: XetHash, size: Long)

/** The kinds of hash that Xet defines. */
private[xet] object Hashes {
  private val ChunkKey = XetHash.parse("de50955b77f597661c1897a5accb3531582beb9b1021e49d29f2ad934bb0d0b4")
  private val NodeKey = XetHash.parse("962947a5c7c57e01e6028ab4666694fdd26dc7376f53dd5d3f71534ae65263f8")
  private val TermKey = XetHash.parse("66ed56ced657187ff3c3a5e713f97f12e649dbb5d526cda4c394fb287f982441")
  private val FewestChildren = 3
  private val MostChildren = 9

  /** Of the chunks that lie between consecutive bounds. Many at once are hashed much faster than one by one. */
  def chunks(data: Array[Byte], bounds: Array[Int]): Array[XetHash] = Blake3.hashAll(ChunkKey, data, bounds)

  def xorb(chunks: Seq[HashNode]): XetHash = {
    var level = chunks.toVector
    while (level.size > 1) level = parents(level)
    level.head.hash
  }

  def file(chunks: Seq[HashNode]): XetHash = if (chunks.isEmpty) XetHash.Zero else xorb(chunks).keyed(XetHash.Zero)

  /** Proves to the server that the uploader had the chunks of a term, and not just the xorb's name. */
  def verification(chunks: Seq[HashNode]): XetHash = {
    val buffer = LittleEndian.allocate(chunks.size * XetHash.Size)
    chunks.foreach(_.hash.writeTo(buffer))
    Blake3.hash(TermKey, buffer.array)
  }

  private def parents(level: Vector[HashNode]): Vector[HashNode] = {
    val result = Vector.newBuilder[HashNode]
    var start = 0
    while (start < level.size) {
      val limit = math.min(level.size, start + MostChildren)
      val end = (start + FewestChildren until limit).find(end => (level(end - 1).hash.w3 & 3) == 0).getOrElse(limit)
      val children = level.slice(start, end)
      val text = children.map(child => s"${child.hash.hex} : ${child.size}\n").mkString
      result += HashNode(Blake3.hash(NodeKey, text.getBytes(US_ASCII)), children.map(_.size).sum)
      start = end
    }
    result.result()
  }
}
