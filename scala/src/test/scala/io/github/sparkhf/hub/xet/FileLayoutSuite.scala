package io.github.sparkhf.hub.xet

import scala.collection.mutable
import scala.util.Random

class FileLayoutSuite extends munit.FunSuite {
  private val xorbs = mutable.Map.empty[XetHash, Seq[HashNode]]
  private val chunks = Vector.tabulate(3000)(Samples.chunk(_, Chunker.MinChunkSize))

  /** Lays the file out against an earlier one, checks that its terms rebuild it, and returns them with its new xorbs. */
  private def layOut(file: Seq[Chunk], earlier: Seq[Shard.Listing] = Nil) = {
    val stored = StoredChunks.parse(Shard.all(Shard.File(XetHash.Zero, Nil, None), earlier).next(), 0).get
    val layout = new FileLayout(stored.find, (hash, content) => { xorbs(hash) = content.map(_.node); () => 1 })
    file.foreach(layout.add)
    val (described, listings) = layout.finish(None)
    val rebuilt = described.terms.flatMap(term => xorbs(term.xorb).slice(term.start, term.start + term.chunks.size))
    assertEquals(rebuilt, file.map(_.node))
    assertEquals(described.terms.flatMap(_.chunks), rebuilt)
    (described.terms, listings)
  }

  private def count(listings: Seq[Shard.Listing]) = listings.map(_.chunks.size).sum

  test("new data makes one term for each xorb") {
    val (terms, listings) = layOut(chunks)
    assertEquals(terms.map(_.xorb), listings.map(_.xorb))
    assertEquals(listings.map(_.chunks.size), Vector(1024, 1024, 952))
  }

  test("a stretch that repeats within the file is stored once") {
    assertEquals(count(layOut(chunks ++ chunks.drop(500))._2), chunks.size)
  }

  test("after an edit only the new chunks are stored") {
    val edited = chunks.patch(2000, Seq(Samples.chunk(-1)), 3).patch(0, Seq(Samples.chunk(-2)), 1)
    assertEquals(count(layOut(edited, layOut(chunks)._2)._2), 2)
  }

  test("scattered matches and endless repeats do not fragment a file") {
    val earlier = layOut(chunks)._2
    for (file <- Seq(new Random(5).shuffle(chunks), Vector.fill(3000)(chunks.head)))
      assert(layOut(file, earlier)._1.size <= 130 + file.size / 8)
  }

  test("any mix of new, repeated and stored stretches is rebuilt exactly") {
    val random = new Random(6)
    val earlier = layOut(chunks.take(1500))._2
    for (_ <- 1 to 20)
      layOut(
        Vector.fill(random.nextInt(300))(chunks.drop(random.nextInt(3000)).take(random.nextInt(30))).flatten,
        earlier
      )
  }
}
