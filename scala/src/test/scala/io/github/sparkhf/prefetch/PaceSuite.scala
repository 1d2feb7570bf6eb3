package io.github.sparkhf.prefetch

import scala.util.Random

class PaceSuite extends munit.FunSuite {
  private val Small = 1 << 20
  private val Block = 4 << 20
  private val LeastBlocks = 4
  private val MostBlocks = 32

  private def newPace = new Pace(Small, LeastBlocks.toLong * Block, MostBlocks.toLong * Block)

  /** How many blocks are under way as each of 200 arrives, if one takes `millis` for that number. */
  private def counts(millis: Int => Double): Seq[Int] = {
    val pace = newPace
    var underWay = 0
    Vector.fill(200) {
      while (pace.hasRoomFor(Block)) {
        pace.started(Block)
        underWay += 1
      }
      pace.finished(Block, (millis(underWay) * 1e6).toLong)
      underWay -= 1
      underWay + 1
    }
  }

  test("slow connections are made up for by many, though their times vary") {
    for (seed <- 1 to 20) {
      val random = new Random(seed)
      assertEquals(counts(_ => 350 + 100 * random.nextDouble()).max, MostBlocks)
    }
  }

  test("a full link is given few blocks at once") {
    val onFullLink = counts(underWay => 30 + 33.0 * underWay)
    assert(onFullLink.min >= LeastBlocks && onFullLink.max <= 2 * LeastBlocks, onFullLink)
  }

  test("blocks from the cache do not make the link look slow") {
    val times = Iterator.fill(10)(2.0) ++ Iterator.continually(400.0)
    assertEquals(counts(_ => times.next()).last, MostBlocks)
  }

  test("small blocks are not held back by large ones") {
    val pace = newPace
    for (_ <- 1 to LeastBlocks) pace.started(Block)
    assertEquals((pace.hasRoomFor(Block), pace.hasRoomFor(Small)), (false, true))
  }
}
