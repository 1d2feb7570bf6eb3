package io.github.sparkhf.common

import java.util.concurrent.CancellationException
import java.util.concurrent.CompletableFuture
import java.util.{LinkedHashMap => JavaLinkedHashMap}

/**
 * Remembers the most recently used values, up to a total weight, and the newest one whatever it weighs. Threads that
 * want the same key share one load.
 */
final class Cache[K, V](maxWeight: Long, weight: V => Long = (_: V) => 1L) {
  private final class Entry {
    val value = new CompletableFuture[V]()
    var charged = 0L
  }

  private val entries = new JavaLinkedHashMap[K, Entry](16, 0.75f, true)
  private var total = 0L

  /** The value, loaded if it is absent or no longer usable. A failed load is not remembered. */
  def get(key: K, usable: V => Boolean = (_: V) => true)(load: => V): V = {
    val fresh = new Entry
    val entry = synchronized(Option(entries.putIfAbsent(key, fresh)).getOrElse(fresh))
    if (entry eq fresh) fill(key, entry, load)
    else {
      // A load that ended with its own task is no reason for another task to fail.
      val shared =
        try Some(Background.await(entry.value)).filter(usable)
        catch { case _: CancellationException => None }
      shared.getOrElse { drop(key, entry); get(key, usable)(load) }
    }
  }

  /** The value, if its load has ended. */
  def loaded(key: K): Option[V] = synchronized(Option(entries.get(key))).map(_.value).collect {
    case value if value.isDone && !value.isCompletedExceptionally => value.get
  }

  private def fill(key: K, entry: Entry, load: => V): V =
    try {
      val value = load
      entry.value.complete(value)
      charge(key, entry, weight(value))
      value
    } catch {
      case failure: Throwable =>
        drop(key, entry)
        if (failure.isInstanceOf[InterruptedException]) entry.value.cancel(false)
        else entry.value.completeExceptionally(failure)
        throw failure
    }

  private def charge(key: K, entry: Entry, amount: Long): Unit = synchronized {
    if (entries.get(key) eq entry) { entry.charged = amount; total += amount }
    val oldestFirst = entries.values.iterator
    while (total > maxWeight && oldestFirst.hasNext) {
      val oldest = oldestFirst.next()
      if ((oldest ne entry) && oldest.value.isDone) { total -= oldest.charged; oldestFirst.remove() }
    }
  }

  private def drop(key: K, entry: Entry): Unit = synchronized(if (entries.remove(key, entry)) total -= entry.charged)
}
