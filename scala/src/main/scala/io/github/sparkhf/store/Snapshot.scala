package io.github.sparkhf.store

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.hub.http.Page

/** The files of a repo at one commit, or of a bucket or folder as first listed. Lives on the driver; thread-safe. */
trait Snapshot {

  /** For messages and plans, such as `user/name` or `buckets/user/name`. */
  def name: String

  /** The commit, for a repo. */
  def commit: Option[String]

  /**
   * Every file at any depth under the folder (`""` is the root), in no particular order; none if it does not exist.
   * Listings are kept, so asking again for a folder or for one inside it costs no request.
   */
  def list(folder: String): Seq[DataFile]

  /** As `list`, but only the first files of a folder that takes more than one request to list. */
  def firstFiles(folder: String): Page[DataFile] = Page(list(folder), isLast = true)

  /** Those of the paths that are files, in at most one request for each 500, and none if already listed. */
  def find(paths: Seq[String]): Seq[DataFile]

  /** The whole of a small file such as the card. */
  def readAll(file: DataFile): Array[Byte]

  /** Starts fetching a small file that is likely to be there and to be wanted, before `find` has said so. */
  def readAhead(path: String): Unit = ()

  /** The card's `configs`, if they are known before the card is read. Good only for guessing what will be needed. */
  def likelyConfigs: Option[JsonNode] = None

  /** What else tells a file from an earlier one, where equal versions do not prove equal content. */
  def changeStamp(file: DataFile): Option[String] = None

  /** An address that `load` takes for the file, as it is in this snapshot. */
  def addressOf(file: DataFile): String = s"$name/${file.path}"

  /** Reads the files on executors. */
  def source: FileSource
}
