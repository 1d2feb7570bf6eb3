package io.github.sparkhf.filesystem

import scala.collection.mutable

/** The last value of each of the most recently set keys. Thread-safe. */
private[filesystem] final class Latest[K, V] {
  private val oldestFirst = mutable.LinkedHashMap.empty[K, V]

  def get(key: K): Option[V] = synchronized(oldestFirst.get(key))

  def update(key: K, value: V): Unit = synchronized {
    oldestFirst.remove(key)
    oldestFirst(key) = value
    if (oldestFirst.size > Latest.MostKeys) oldestFirst.remove(oldestFirst.head._1)
  }

  def remove(key: K): Unit = synchronized(oldestFirst.remove(key))

  def clear(): Unit = synchronized(oldestFirst.clear())
}

private object Latest {
  private val MostKeys = 64
}
