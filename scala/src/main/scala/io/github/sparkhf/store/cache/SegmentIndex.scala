package io.github.sparkhf.store.cache

import java.util.{LinkedHashMap => JavaLinkedHashMap}
import java.util.{TreeMap => JavaTreeMap}

import scala.collection.mutable

/** Which ranges the cache has, and which of them to give up first. The segments of a key never overlap. Thread-safe. */
private final class SegmentIndex(maxSegments: Int) {
  private val byKey = mutable.Map.empty[String, JavaTreeMap[Long, Segment]]

  /** The stage that last used each segment, with the least recently used first. */
  private val lastStages = new JavaLinkedHashMap[Segment, Option[Int]](16, 0.75f, true)
  private var total = 0L

  def bytes: Long = synchronized(total)

  def contains(segment: Segment): Boolean = synchronized(lastStages.containsKey(segment))

  def all: Array[Segment] = synchronized(lastStages.keySet.toArray(Array.empty[Segment]))

  /** In the file's order. */
  def overlapping(key: String, span: Span): Vector[Segment] = synchronized {
    val found = Vector.newBuilder[Segment]
    for (segments <- byKey.get(key)) {
      val earlier = segments.lowerEntry(span.start)
      if (earlier != null && earlier.getValue.span.end > span.start) found += earlier.getValue
      segments.subMap(span.start, span.end).values.forEach(segment => found += segment)
    }
    found.result()
  }

  def use(segment: Segment, stage: Option[Int]): Unit = synchronized(lastStages.replace(segment, stage))

  /**
   * Adds the segment if there is room, and gives those that made way for it. A stage takes no room from itself or from
   * a later one. So a pass over more than the cache holds stops writing once the cache is full, and the next pass finds
   * the start of the data, where plain recency would have left it nothing.
   */
  def add(segment: Segment, stage: Option[Int], maxBytes: Long): Vector[Segment] = synchronized {
    val evicted = Vector.newBuilder[Segment]
    def evictOldest(): Unit = {
      val oldest = lastStages.keySet.iterator.next()
      remove(oldest)
      evicted += oldest
    }
    def hasRoom = total + segment.span.length <= maxBytes && lastStages.size < maxSegments
    def oldestMayGo = !lastStages.values.iterator.next().exists(last => stage.exists(_ <= last))

    // The limit falls as the disk fills.
    while (total > maxBytes) evictOldest()
    if (segment.span.length <= maxBytes && overlapping(segment.key, segment.span).isEmpty) {
      while (!hasRoom && oldestMayGo) evictOldest()
      if (hasRoom) {
        byKey.getOrElseUpdate(segment.key, new JavaTreeMap).put(segment.span.start, segment)
        lastStages.put(segment, stage)
        total += segment.span.length
      }
    }
    evicted.result()
  }

  def remove(segment: Segment): Unit = synchronized {
    if (lastStages.keySet.remove(segment)) {
      total -= segment.span.length
      val others = byKey(segment.key)
      others.remove(segment.span.start)
      if (others.isEmpty) byKey -= segment.key
    }
  }
}
