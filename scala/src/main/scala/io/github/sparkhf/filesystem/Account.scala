package io.github.sparkhf.filesystem

import java.util.UUID

import scala.collection.concurrent.TrieMap

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.common.Cache
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.AccountApi
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.store.Location
import io.github.sparkhf.store.RepoSnapshot

/** What the driver keeps for one login. Configurations name it by its id, and never hold the token. */
private[filesystem] final class Account(access: HubAccess) {
  val id: String = UUID.randomUUID().toString

  def endpoint: String = access.endpoint

  private val client = new HubClient(access)
  private val commits = new Cache[(String, String, Boolean, Boolean), Listing](Account.RememberedCommits)
  private val pinned = new Cache[(String, String), Listing](Account.RememberedCommits)
  private val buckets = TrieMap.empty[String, BucketStore]
  private val ownNamespaces = new Cache[Unit, Seq[String]](maxWeight = 1)

  def bucket(name: String): BucketStore =
    buckets.getOrElseUpdate(name, new BucketStore(new BucketApi(client, name), provesMissing(name, _)))

  /** The repo at the commit that its revision names now, or the bucket as it will next be listed. */
  def listing(store: Location, hasExactTimes: Boolean): Listing = store match {
    case repo: Location.Repo =>
      try {
        val head = Cancellable(RepoSnapshot.open(client, repo.id, repo.revision))
        val key = (head.name, head.commitId, head.mayBeGated, hasExactTimes)
        val listing = commits.get(key)(RepoFiles.listing(head, hasExactTimes))
        pinned.get((repo.id, head.commitId))(listing)
        listing
      } catch {
        case error: HubError if provesMissing(repo.id, error) => Listing.ofNothing
      }
    case Location.Bucket(name, _) => bucket(name).listing()
    case other => throw new IllegalStateException(s"$other is not on the Hub")
  }

  /** Makes no request if this login has lately seen the commit. */
  def listingAt(repo: Location.Repo, commit: String): Listing =
    pinned.loaded((repo.id, commit)).getOrElse(listing(repo.copy(revision = Some(commit)), hasExactTimes = false))

  /** The Hub answers alike for what does not exist and for what the login may not see. */
  private def provesMissing(name: String, error: HubError): Boolean =
    access.token.nonEmpty && error.meansNoRepo(hasToken = true) && {
      val own =
        try ownNamespaces.get(())(AccountApi.ownNamespaces(client))
        catch { case _: HubError => Nil }
      own.exists(_.equalsIgnoreCase(name.takeWhile(_ != '/')))
    }
}

private object Account {
  private val RememberedCommits = 8L
}
