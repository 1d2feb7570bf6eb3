package io.github.sparkhf.filesystem

import scala.collection.mutable

import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.store.Location

/**
 * What one load sees, for as long as its DataFrame lives: each repo at one commit, and each bucket as first listed.
 *
 * @param isRefresh
 *   whether it was made to list an earlier load's files again
 */
private[filesystem] final class View(val account: Account, hasExactTimes: Boolean, isRefresh: Boolean) {
  private val listings = new Cache[Location, Listing](Long.MaxValue)
  private val named = mutable.Map.empty[Location, mutable.Set[String]]
  private val refreshed = mutable.Set.empty[String]

  /** Notes a path that the load is about to ask for. */
  def expect(path: HubPath): Unit = synchronized(named.getOrElseUpdate(path.store, mutable.Set.empty) += path.inner)

  /** A refresh visits each folder once, so a second visit belongs to the next one. */
  def isInSameRefresh(uri: String): Boolean = synchronized(isRefresh && refreshed.add(uri))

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
}
