package io.github.sparkhf.exchange

import java.util.concurrent.TimeUnit

import scala.collection.concurrent.TrieMap

import io.github.sparkhf.errors.ExportErrors

/** The driver's side of rows that are on their way to Python. */
private[exchange] trait ExportSession extends AutoCloseable {

  /** Part of one of its files, for a client that cannot see them. */
  def read(name: String, offset: Long, length: Int): Array[Byte]
}

/** The sessions under way, each by a random id that only its client knows. */
private[exchange] object ExportSession {
  private val AbandonedAfterNanos = TimeUnit.DAYS.toNanos(7)

  private final class Entry(val session: ExportSession) {
    @volatile var lastUsed: Long = System.nanoTime()
  }

  private val entries = TrieMap.empty[String, Entry]

  /** Spark Connect may repeat a request, so an id that is open stays as it is. */
  def open(id: String, session: => ExportSession): Unit = {
    for ((old, entry) <- entries if System.nanoTime() - entry.lastUsed > AbandonedAfterNanos) close(old)
    entries.getOrElseUpdate(id, new Entry(session))
  }

  def apply(id: String): ExportSession = {
    val entry = entries.getOrElse(id, throw ExportErrors.sessionLost())
    entry.lastUsed = System.nanoTime()
    entry.session
  }

  def close(id: String): Unit = entries.remove(id).foreach(_.session.close())
}
