package io.github.sparkhf.store

import java.util.Locale
import java.util.concurrent.TimeUnit

import scala.collection.mutable

import io.github.sparkhf.common.Cache
import io.github.sparkhf.hub.BucketApi

/**
 * What this JVM has lately done to a bucket, and a listing may not show yet. It only says which paths to look up, since
 * another program may have changed them again. Of a write that a journal records, it holds just the journal's head.
 */
final class RecentChanges private {
  import RecentChanges._

  private val oldestFirst = mutable.LinkedHashMap.empty[String, PathChange]

  /** @param hashes what each path now holds, or nothing if it was deleted */
  def note(hashes: Seq[(String, Option[String])]): Unit = synchronized {
    for ((path, hash) <- hashes) {
      oldestFirst.remove(path)
      oldestFirst(path) = PathChange(path, hash, System.nanoTime())
    }
    dropOld()
  }

  def under(folder: String): Vector[PathChange] = synchronized {
    dropOld()
    oldestFirst.values.filter(change => folder.isEmpty || change.path.startsWith(folder + "/")).toVector
  }

  /** The paths under the folder about which a listing, with these hashes by path, says something else. */
  def notShownBy(hashes: Map[String, Option[String]], folder: String): Seq[String] =
    under(folder).filter(change => hashes.get(change.path).flatten != change.hash).map(_.path)

  private def dropOld(): Unit =
    while (oldestFirst.headOption.exists(System.nanoTime() - _._2.time > KeptNanos))
      oldestFirst.remove(oldestFirst.head._1)
}

object RecentChanges {

  /** Far longer than a listing lags. */
  private val KeptNanos = TimeUnit.MINUTES.toNanos(2)

  private val ofBuckets = new Cache[(String, String), RecentChanges](maxWeight = 1000)

  def of(bucket: BucketApi): RecentChanges =
    ofBuckets.get((bucket.client.access.endpoint, bucket.id.toLowerCase(Locale.ROOT)))(new RecentChanges)
}
