package io.github.sparkhf.streaming

import scala.collection.mutable

import io.github.sparkhf.store.EditLog
import io.github.sparkhf.store.RowSpan

/** Finds appended rows that a change has removed before the stream gave them, where no commit keeps the old files. */
private object LostRows {

  /** @param origin the path of the file that the unread rows were appended in */
  private final case class Held(origin: String, unread: Seq[RowSpan])

  /**
   * The path of a file whose unread rows are not all left, if there is one.
   *
   * @param departed
   *   the known files that have left their places
   * @param edits
   *   those since the files were listed, oldest first
   * @param arrived
   *   the files in new places that the stream will read rows of
   * @param wasForStream
   *   whether a file at this path, which came and went between two listings, would have been read
   */
  def find(departed: Seq[Unread], edits: Seq[EditLog.Entry], arrived: Seq[ListedFile])(
      wasForStream: String => Boolean
  ): Option[String] = {
    val held = mutable.LinkedHashMap.empty[String, Vector[Held]]
    def put(content: String, file: Held): Unit = held(content) = held.getOrElse(content, Vector.empty) :+ file
    def take(content: String): Option[Held] = held.get(content).flatMap { files =>
      held(content) = files.drop(1)
      files.headOption
    }

    // One file may be in several splits.
    for ((path, entries) <- departed.groupBy(_.file.path))
      put(EditLog.contentOf(entries.head.file.version), Held(path, entries.maxBy(_.rows.size).rows))

    val removed = Vector.newBuilder[(String, Held)]
    var thinned: Option[String] = None
    for (edit <- edits) {
      val before = edit.old.map { file =>
        val wasUnseen = !file.isAppended.contains(false) && edit.path.exists(wasForStream)
        take(file.content).getOrElse(Held(edit.path.mkString, if (wasUnseen) Unread.All else Nil))
      }
      val origin = before.find(_.unread.nonEmpty).map(_.origin)
      if (edit.now.isEmpty) removed ++= edit.old.map(_.content).zip(before)
      else
        Trace.rowsAfter(edit, before.map(_.unread)) match {
          case Some(after) if count(edit.now, after) == count(edit.old, before.map(_.unread)) =>
            for ((file, unread) <- edit.now.zip(after)) put(file.content, Held(origin.mkString, unread))
          case _ => thinned = thinned.orElse(origin)
        }
    }

    val remaining = held.toVector.flatMap { case (content, files) => files.map(content -> _) }
    val awaited = (removed.result() ++ remaining).filter { case (_, file) => file.unread.nonEmpty }
    val arrivedContents = arrived.map(file => file.path -> EditLog.contentOf(file.version)).distinct.map(_._2)
    val missing = awaited.map(_._1).diff(arrivedContents).toSet
    thinned.orElse(awaited.collectFirst { case (content, file) if missing(content) => file.origin })
  }

  private def count(files: Seq[EditLog.File], unread: Seq[Seq[RowSpan]]): Long =
    files.zip(unread).flatMap { case (file, spans) => Trace.within(spans, RowSpan(0, file.rows)) }.map(_.size).sum
}
