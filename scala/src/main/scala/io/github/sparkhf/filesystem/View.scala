package io.github.sparkhf.filesystem

import scala.collection.mutable

import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.errors.FileSystemErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Location

/**
 * What one load sees, for as long as its DataFrame lives: each repo at one commit, and each bucket as first listed.
 *
 * @param options
 *   a digest of the load's options, such as its token
 * @param isWhole
 *   whether the load has all its files from this view. Otherwise it may have globbed or cached some at another commit
 * @param refreshStart
 *   the first folder, if the view was made to list an earlier load's files again
 */
private[filesystem] final class View(
    val account: Account,
    val options: String,
    val isWhole: Boolean,
    hasExactTimes: Boolean = false,
    refreshStart: Option[String] = None
) {
  private val listings = new Cache[Location, Listing](Long.MaxValue)
  private val named = mutable.Map.empty[Location, mutable.Set[String]]
  private val refreshed = mutable.Set.empty[String] ++ refreshStart

  /** Notes a path that the load is about to ask for. */
  def expect(path: HubPath): Unit = synchronized(named.getOrElseUpdate(path.store, mutable.Set.empty) += path.inner)

  /** Notes a visit to the folder. A refresh visits each one once, so this is false if the next refresh has begun. */
  def continueRefresh(uri: String): Boolean = synchronized(refreshStart.nonEmpty && refreshed.add(uri))

  /** The file, if the load has listed it. Makes no request. */
  def listed(path: HubPath): Option[DataFile] = for {
    listing <- listings.loaded(path.store)
    tree <- listing.known(path.inner)
    entry <- tree.file(path.inner)
    file <- entry.file
  } yield file

  /** The commit of a repo that the load has asked for. Makes no request. */
  def commitOf(store: Location): Option[String] = listings.loaded(store).flatMap(_.commit)

  def files(path: HubPath): Listing = {
    val listing = listings.get(path.store)(account.listing(path.store, hasExactTimes))
    if (listing.known(path.inner).isEmpty) folderOfAllNamed(path).foreach(listing.tree)
    listing
  }

  /** One listing is cheaper than a look-up for each of many paths. */
  private def folderOfAllNamed(path: HubPath): Option[String] = synchronized {
    expect(path)
    val paths = named(path.store)
    if (paths.size <= View.MostLookUps) None
    else ancestors(path.inner).find(folder => paths.forall(HubPath.isWithin(_, folder)))
  }
}

private object View {
  private val MostLookUps = 12

  /** One of the views that has listed the file. Fails if they have seen different versions of it. */
  def thatListed(path: HubPath, views: Seq[View]): Option[View] = {
    val withFile = views.filter(_.listed(path).nonEmpty)
    if (withFile.map(_.listed(path)).distinct.size > 1) throw FileSystemErrors.twoVersions(path.toString)
    withFile.headOption
  }
}
