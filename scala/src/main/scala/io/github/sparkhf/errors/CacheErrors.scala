package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption

/** Mistakes in the settings of the download cache. */
object CacheErrors {
  def badSize(setting: String, value: String): UsageException =
    invalidOption(
      s"The setting $setting must be a size such as 500m or 20g, or 0 for no cache, not '${value.take(200)}'."
    )
}
