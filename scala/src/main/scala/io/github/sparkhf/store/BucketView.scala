package io.github.sparkhf.store

import io.github.sparkhf.hub.RemoteFile

/**
 * Some of a bucket's files at one moment, and the journals that say which of them count. Paths start at its root.
 *
 * @param stored
 *   the files as other tools will see them once the listing has caught up
 */
final class BucketView(val stored: Vector[RemoteFile], val journals: Map[String, BucketJournal]) {
  private val uncommitted = journals.values.flatMap(_.uncommitted).toMap

  /** The files of whole writes, and of other tools. */
  lazy val files: Vector[RemoteFile] = {
    val unfinished = journals.values.filter(_.isUnfinished)
    stored.flatMap { file =>
      uncommitted.get(file.path -> file.xetHash.mkString) match {
        case Some(instead) => instead.map(text => file.copy(size = text.bytes.length.toLong, xetHash = Some(text.hash)))
        case None => if (unfinished.exists(_.isReplaced(file))) None else Some(file)
      }
    }
  }

  /** The contents that the journals hold, by hash. */
  def texts: Map[String, Array[Byte]] =
    (journals.values.flatMap(_.last.texts.values) ++ uncommitted.values.flatten)
      .map(text => text.hash -> text.bytes)
      .toMap
}
