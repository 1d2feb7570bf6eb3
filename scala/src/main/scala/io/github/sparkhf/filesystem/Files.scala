package io.github.sparkhf.filesystem

import java.time.OffsetDateTime

import io.github.sparkhf.hub.RemoteFile

/** The files of a repo or bucket, by their paths from its root. Lives on the driver; thread-safe. */
private[filesystem] trait Files {

  /** Nothing for a bucket. */
  def commit: Option[String] = None

  /** A tree that is complete at and under the path. */
  def tree(path: String): FileTree

  def status(path: String): Option[Entry]

  /** Nothing unless the path is a file. */
  def readable(path: String): Option[ReadableFile]
}

private[filesystem] object Files {
  def timeOf(file: RemoteFile): Long = file.changed.map(OffsetDateTime.parse(_).toInstant.toEpochMilli).getOrElse(0L)
}
