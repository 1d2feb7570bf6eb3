package io.github.sparkhf.store.cache

import java.util.{LinkedHashMap => JavaLinkedHashMap}

import scala.collection.mutable

/** An executor's word that it has `bytes` of a part of a file. */
final case class Holding(executor: String, key: String, part: Span, bytes: Long) {
  def text: String = s"$executor $key ${part.start} ${part.end} $bytes"

  /** Supposes that the bytes are spread evenly over the part. */
  private[cache] def bytesWithin(span: Span): Double = {
    val shared = part.within(span)
    bytes.toDouble * math.max(0L, shared.end - shared.start) / (part.end - part.start)
  }
}

object Holding {
  def parse(text: String): Holding = {
    val words = text.split(' ')
    Holding(words(0), words(1), Span(words(2).toLong, words(3).toLong), words(4).toLong)
  }
}

/** What the driver has heard about the executors' caches. It is only a hint, since they evict without a word. */
final class Holders {
  import Holders._

  /** With the least recently reported file first. */
  private val byKey = new JavaLinkedHashMap[String, Vector[Holding]]()
  private var count = 0

  def note(holding: Holding): Unit = synchronized {
    val before = Option(byKey.remove(holding.key)).getOrElse(Vector.empty)
    def isOutdated(old: Holding) = old.executor == holding.executor && old.part.within(holding.part) == old.part
    val after = before.filterNot(isOutdated) :+ holding
    byKey.put(holding.key, after)
    count += after.size - before.size
    while (count > MaxHoldings) count -= byKey.remove(byKey.keySet.iterator.next()).size
  }

  /**
   * For each partition, given as the parts of files that it reads, the executor that should run it, if any. Spark lets
   * other executors idle for seconds while a task waits for the one it prefers, so none is given much over its share.
   *
   * @param cores
   *   of all executors together
   */
  def choose(partitions: Seq[Seq[(String, Span)]], executors: Set[String], cores: Int): Vector[Option[String]] =
    synchronized {
      val most = math.ceil(math.max(cores.toDouble, MostOfFairShare * partitions.size) / executors.size)
      val assigned = mutable.Map.empty[String, Int].withDefaultValue(0)
      partitions.toVector.map { parts =>
        val held = mutable.Map.empty[String, Double].withDefaultValue(0)
        for ((key, span) <- parts; holding <- byKey.getOrDefault(key, Vector.empty))
          held(holding.executor) += holding.bytesWithin(span)
        val candidates = held.filter { case (name, bytes) => bytes > 0 && executors(name) && assigned(name) < most }
        if (candidates.isEmpty) None
        else {
          val best = candidates.keys.minBy(name => (-held(name).toLong, assigned(name)))
          assigned(best) += 1
          Some(best)
        }
      }
    }
}

private object Holders {
  private val MaxHoldings = 100000
  private val MostOfFairShare = 1.5
}
