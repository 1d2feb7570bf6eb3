package io.github.sparkhf.errors

import java.io.IOException

/** Failures of `to_dataset` and `to_iterable_dataset`. */
object ExportErrors {
  def repoAsCache(): UsageException =
    badCache("A dataset repo cannot be the cache_dir. Use a bucket, such as 'hf://buckets/user/name/cache'.")

  def cacheNotShared(folder: String): UsageException =
    badCache(
      s"The executors and the driver do not share the folder $folder. Set cache_dir to a place that all can write to: " +
        "a shared disk, a Hadoop file system such as 'hdfs:///cache', or a bucket such as 'hf://buckets/user/name'."
    )

  def storageFailed(cause: IOException): UsageException =
    badCache(s"The export's files cannot be stored or read: $cause. Check cache_dir and the disk.", cause)

  def filesRemoved(cache: String): UnavailableException =
    lost(s"Files of this export were removed from $cache. Run it again.")

  def sessionLost(): UnavailableException =
    lost(
      "Spark no longer has this export: the server restarted, or a jar was added to the session. Export the " +
        "DataFrame again."
    )

  def executorLost(): UnavailableException =
    lost("An executor was lost before it had handed over its rows. Iterate again, or resume from a state_dict.")

  private def badCache(message: String, cause: Throwable = null) =
    new UsageException("HF_BAD_CACHE_DIR", message, cause)

  private def lost(message: String) = new UnavailableException("HF_EXPORT_LOST", message)
}
