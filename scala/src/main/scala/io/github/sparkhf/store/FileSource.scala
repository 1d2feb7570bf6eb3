package io.github.sparkhf.store

import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.cache.LocalCache

/** Ranged reads of one snapshot's files. Travels to executors; thread-safe. */
trait FileSource extends Serializable {

  /** Unique to the snapshot, so that it can key what a JVM remembers about its files. */
  def id: String

  /** Exactly these bytes, after any retries. A file that changed since it was listed is an error. */
  def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte]

  /** Does now what the first read of the file would have to wait for. */
  def prepare(file: DataFile): Unit = ()

  /** What the download cache knows the file by, if it keeps it. */
  def cacheKey(file: DataFile): Option[String] = None

  /** For a file that would not decode: it may have been damaged on its way, so the next read downloads it anew. */
  final def forget(file: DataFile): Unit = for (key <- cacheKey(file); cache <- LocalCache.current) cache.forget(key)
}
