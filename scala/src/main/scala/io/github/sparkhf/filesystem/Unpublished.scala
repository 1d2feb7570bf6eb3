package io.github.sparkhf.filesystem

import java.util.Locale
import java.util.concurrent.TimeUnit

import scala.collection.concurrent.TrieMap

import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.hub.BucketApi

/**
 * What exists in a bucket only in the driver's memory: empty folders, and the temporary files that Spark writes in
 * order to rename them. Their content is uploaded, but gets a path on the Hub only with its final name. So no listing
 * can lose them, they cost no rationed request, and a crash leaves nothing behind.
 */
private[filesystem] final class Unpublished {
  val shared = new Area(None, "")

  @volatile private var jobs = List.empty[Area]

  /** Jobs that write to one folder use the same temporary paths, so each has an area of its own. */
  def startJob(id: Option[String], output: String): Area = synchronized {
    jobs = new Area(id, output) :: jobs
    jobs.head
  }

  /** Writers that do not know their job's id belong to the last one that was started there. */
  def jobAt(id: Option[String], path: String): Option[Area] = {
    val candidates = jobs.filter(job => HubPath.isWithin(path, job.output)).sortBy(-_.output.length)
    candidates.find(_.id == id).orElse(if (id.isEmpty) candidates.headOption else None)
  }

  def endIfEmpty(job: Area): Unit = synchronized(if (job.tree.isEmpty) jobs = jobs.filter(_ ne job))

  /** As on other object stores, a folder that has held a file ends with its last one. */
  def forgetFoldersAbove(files: Seq[Entry]): Unit =
    shared.update(_.removing(files.flatMap(file => ancestors(file.path)).distinct.map(Entry.folder(_))))
}

private[filesystem] object Unpublished {
  private val ofBuckets = TrieMap.empty[(String, String), Unpublished]

  /** The same for all logins, since a token may be renewed in the middle of a job. */
  def of(bucket: BucketApi): Unpublished =
    ofBuckets.getOrElseUpdate((bucket.client.access.endpoint, bucket.id.toLowerCase(Locale.ROOT)), new Unpublished)
}

/** The unpublished files of one job that writes to `output`, or of all other callers. */
private[filesystem] final class Area(val id: Option[String], val output: String) {
  @volatile private var entries = FileTree.Empty
  private val listingLock = new Object
  private var listed: Option[(FileTree, Long)] = None

  def tree: FileTree = entries

  def update(change: FileTree => FileTree): Unit = synchronized { entries = change(entries) }

  /** The stored files of the output folder. A committer asks about each of its files, and one listing answers all. */
  def stored(fetch: => FileTree): FileTree = listingLock.synchronized {
    if (!listed.exists(System.nanoTime() - _._2 < Area.ListingNanos)) listed = Some((fetch, System.nanoTime()))
    listed.get._1
  }

  def noteStored(change: FileTree => FileTree): Unit = listingLock.synchronized {
    listed = listed.map { case (tree, time) => (change(tree), time) }
  }
}

private object Area {
  private val ListingNanos = TimeUnit.SECONDS.toNanos(30)
}
