package io.github.sparkhf.store

import io.github.sparkhf.hub.http.RateLimits
import io.github.sparkhf.hub.http.Response

/**
 * Tells a scan when to stop resolving files that it can also read by hash. All executors and jobs of a user share one
 * quota, and files without a Xet hash cannot do without it. Travels to executors with what the driver has seen.
 */
private[store] final class ResolveBudget extends Serializable {
  import ResolveBudget._

  @volatile private var filesListed = 0L
  @volatile private var quota: Option[RateLimits.Quota] = None

  def expect(files: Int): Unit = synchronized(filesListed += files)

  def note(response: Response): Unit =
    for (stated <- RateLimits.quotas(response) if stated.name == "resolvers") quota = Some(stated)

  def allows(file: DataFile): Boolean = {
    val (left, size) = quota match {
      case Some(stated) => (stated.leftNow, stated.size)
      case None => (RateLimits.SmallestQuota, RateLimits.SmallestQuota)
    }
    val reserve = if (file.size <= SmallFileSize) ReserveAtSmallFiles else ReserveAtLargeFiles
    // A thousand executors would spend the quota before any of them saw it fall, so a large scan never begins to.
    filesListed <= size * (1 - ReserveAtLargeFiles) && left >= size * reserve
  }
}

private object ResolveBudget {
  // The share of the quota that a scan leaves. A small file takes few ranges, so it gains least from a resolve.
  private val ReserveAtSmallFiles = 0.9
  private val ReserveAtLargeFiles = 0.5
  private val SmallFileSize = 8L << 20
}
