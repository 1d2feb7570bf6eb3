package io.github.sparkhf.errors

/** Mistakes in the settings of the download cache. */
object CacheErrors {
  def badSize(setting: String, value: String): UsageException =
    new UsageException(
      "HF_INVALID_OPTION",
      s"The setting $setting must be a size such as 500m or 20g, or 0 for no cache, not '${value.take(200)}'."
    )
}
