package io.github.sparkhf.store

import java.util.concurrent.ConcurrentHashMap

import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.hub.http.Page
import io.github.sparkhf.hub.http.Traffic

/** Keeps what a store has answered, so that nothing is listed, looked up or read twice. */
private[store] abstract class ListingSnapshot extends Snapshot {
  private val listings = new Cache[String, Vector[DataFile]](Long.MaxValue)
  private val firstPages = new Cache[String, Page[DataFile]](Long.MaxValue)
  private val listedFolders = ConcurrentHashMap.newKeySet[String]()
  // Lets threads that ask the same at once share a request.
  private val lookups = new Cache[Seq[String], Seq[DataFile]](maxWeight = 4)
  private val known = new ConcurrentHashMap[String, Option[DataFile]]()
  private val contents = new Cache[DataFile, Array[Byte]](maxWeight = 16L << 20, _.length.toLong)

  protected def fetchListing(folder: String): Vector[DataFile]

  protected def fetchFirstFiles(folder: String): Page[DataFile] = Page(list(folder), isLast = true)

  protected def fetchFiles(paths: Seq[String]): Seq[DataFile]

  protected def fetchContent(file: DataFile): Array[Byte] =
    source.read(file, 0, Math.toIntExact(file.size), new Traffic)

  final override def list(folder: String): Seq[DataFile] = listedAbove(folder) match {
    // A bucket may have changed between two listings, and the answer for a folder must not.
    case Some(above) if !listedFolders.contains(folder) => listing(above).filter(_.path.startsWith(folder + "/"))
    case _ => listing(folder)
  }

  final override def firstFiles(folder: String): Page[DataFile] =
    if (listedFolders.contains(folder) || listedAbove(folder).isDefined) Page(list(folder), isLast = true)
    else {
      val page = firstPages.get(folder)(fetchFirstFiles(folder))
      if (page.isLast) listings.get(folder)(listed(folder, page.items.toVector))
      page
    }

  final override def find(paths: Seq[String]): Seq[DataFile] = {
    val unknown = paths.distinct.filter(path => !known.containsKey(path) && listedAbove(path).isEmpty)
    if (unknown.nonEmpty) {
      lookups.get(unknown)(fetchFiles(unknown)).foreach(remember)
      unknown.foreach(known.putIfAbsent(_, None))
    }
    paths.flatMap(known.getOrDefault(_, None))
  }

  final override def readAll(file: DataFile): Array[Byte] =
    contents.get(file)(fetchContent(file))

  private def listing(folder: String): Vector[DataFile] = listings.get(folder)(listed(folder, fetchListing(folder)))

  private def listed(folder: String, files: Vector[DataFile]): Vector[DataFile] = {
    files.foreach(remember)
    listedFolders.add(folder)
    files
  }

  private def remember(file: DataFile): Unit = known.put(file.path, Some(file))

  private def listedAbove(path: String): Option[String] =
    ancestors(path).find(listedFolders.contains)
}
