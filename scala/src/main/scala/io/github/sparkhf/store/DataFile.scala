package io.github.sparkhf.store

/**
 * A file as a listing shows it.
 *
 * @param path
 *   relative to the root of the repo, bucket or folder, with `/` between segments
 * @param version
 *   changes whenever the content does
 */
final case class DataFile(path: String, size: Long, version: String, xetHash: Option[String] = None) {
  def name: String = path.substring(path.lastIndexOf('/') + 1)
}
