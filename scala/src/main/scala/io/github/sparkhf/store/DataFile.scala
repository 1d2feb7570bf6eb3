package io.github.sparkhf.store

import io.github.sparkhf.common.PathParts.baseName

/**
 * A file as a listing shows it.
 *
 * @param path
 *   relative to the root of the repo, bucket or folder, with `/` between segments
 * @param version
 *   changes whenever the content does
 * @param inGit
 *   whether the Hub serves it itself, as it does small text files, and not through the CDN
 */
final case class DataFile(
    path: String,
    size: Long,
    version: String,
    xetHash: Option[String] = None,
    inGit: Boolean = false
) {
  def name: String = baseName(path)
}
