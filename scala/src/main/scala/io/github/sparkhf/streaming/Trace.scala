package io.github.sparkhf.streaming

import scala.collection.mutable

import io.github.sparkhf.store.EditLog
import io.github.sparkhf.store.RowSpan
import io.github.sparkhf.store.WriteTag

/**
 * Where the edits of a log have taken the unread rows of files that are gone. It goes by content, from the files that
 * there are back to those that were known, so it does not matter which of the edits the stream has met before.
 *
 * @param rows
 *   the unread rows of each file that an edit has made
 * @param unexplained
 *   the files that are gone, and that none of the edits replaced
 * @param strangers
 *   the files whose rows the edits took, and that were not known
 * @param isExact
 *   false if the log does not say which rows were deleted from a file that is partly read
 */
private final case class Trace(
    rows: Map[ListedFile, Seq[RowSpan]],
    unexplained: Vector[Unread],
    strangers: Vector[EditLog.File],
    isExact: Boolean
)

private object Trace {

  /** @param isUnread whether the rows of a file that was not known count as unread */
  def of(edits: Vector[EditLog.Entry], gone: Vector[Unread], files: Vector[ListedFile])(
      isUnread: EditLog.File => Boolean
  ): Trace = {
    val traces = (gone.map(_.file.split) ++ files.map(_.split)).distinct.map { split =>
      inSplit(edits, gone.filter(_.file.split == split), files.filter(_.split == split), isUnread)
    }
    Trace(
      traces.flatMap(_.rows).toMap,
      traces.flatMap(_.unexplained),
      traces.flatMap(_.strangers),
      traces.forall(_.isExact)
    )
  }

  /**
   * The unread rows of one file, once they are worked out.
   *
   * @param survives
   *   false if a later edit deletes all of its rows
   */
  private final class Slot(val survives: Boolean, var rows: Option[Seq[RowSpan]] = None)

  /** An edit that is followed, with a slot for each of its files. */
  private final class Link(val edit: EditLog.Entry, val old: Seq[Slot], val now: Seq[Slot])

  /** Values by content. Files with the same content can stand for each other, so any of them will do. */
  private final class Pool[A] {
    private val values = mutable.Map.empty[String, mutable.Queue[A]]

    def put(content: String, value: A): Unit = values.getOrElseUpdate(content, mutable.Queue.empty) += value

    def take(content: String): Option[A] = values.get(content).filter(_.nonEmpty).map(_.dequeue())

    def hasAll(contents: Seq[String]): Boolean =
      contents.forall(content => values.get(content).exists(_.size >= contents.count(_ == content)))

    def left: Set[A] = values.values.flatten.toSet
  }

  private def inSplit(
      edits: Vector[EditLog.Entry],
      gone: Vector[Unread],
      files: Vector[ListedFile],
      isUnread: EditLog.File => Boolean
  ): Trace = {
    val known = new Pool[Unread]
    for (entry <- gone) known.put(EditLog.contentOf(entry.file.version), entry)
    val asked = new Pool[Slot]
    val slots = files.filterNot(file => WriteTag.of(file.path).exists(_.isAppend)).map(_ -> new Slot(true))
    for ((file, slot) <- slots) asked.put(EditLog.contentOf(file.version), slot)

    // From the newest edit back, find those whose new files are asked for, and ask for their old files in turn.
    var links = List.empty[Link]
    for (edit <- edits.reverseIterator if asked.hasAll(edit.now.map(_.content))) {
      val now = edit.now.flatMap(file => asked.take(file.content))
      val old = edit.old.map(file => new Slot(now.exists(_.survives), known.take(file.content).map(_.rows)))
      for ((file, slot) <- edit.old.zip(old) if slot.rows.isEmpty && !file.isAppended.contains(true))
        asked.put(file.content, slot)
      links ::= new Link(edit, old, now)
    }

    // From the oldest on, carry the unread rows through them.
    val strangers = Vector.newBuilder[EditLog.File]
    var isExact = true
    for (link <- links if link.now.exists(_.survives)) {
      val before = link.edit.old.zip(link.old).map { case (file, slot) =>
        if (slot.rows.isEmpty) strangers += file
        slot.rows.getOrElse(if (isUnread(file)) Unread.All else Nil)
      }
      val after = rowsAfter(link.edit, before)
      isExact &&= after.nonEmpty
      for ((slot, index) <- link.now.zipWithIndex) slot.rows = Some(after.map(_(index)).getOrElse(Nil))
    }
    val rows = for ((file, slot) <- slots; spans <- slot.rows) yield file -> spans
    Trace(rows.toMap, gone.filter(known.left), strangers.result(), isExact)
  }

  /** The unread rows of each new file, given those of each old one; nothing if the log does not tell. */
  def rowsAfter(edit: EditLog.Entry, before: Seq[Seq[RowSpan]]): Option[Seq[Seq[RowSpan]]] = {
    val (oldFiles, newFiles) = (placesOf(edit.old), placesOf(edit.now))
    val unread = oldFiles.zip(before).flatMap { case (file, spans) =>
      within(spans, RowSpan(0, file.size)).map(span => RowSpan(file.start + span.start, file.start + span.end))
    }
    val (oldRows, newRows) = (edit.old.map(_.rows).sum, edit.now.map(_.rows).sum)
    def moved(row: Long) = row - within(edit.deletedRows, RowSpan(0, row)).map(_.size).sum

    if (unread.isEmpty) Some(newFiles.map(_ => Nil))
    else if (unread.map(_.size).sum == oldRows) Some(newFiles.map(_ => Unread.All))
    else if (moved(oldRows) != newRows) None
    else {
      val spans = joined(unread.map(span => RowSpan(moved(span.start), moved(span.end))))
      Some(newFiles.map { file =>
        val own = within(spans, file).map(span => RowSpan(span.start - file.start, span.end - file.start))
        if (own == Seq(RowSpan(0, file.size))) Unread.All else own
      })
    }
  }

  /** Where each file's rows lie among those of all. */
  private def placesOf(files: Seq[EditLog.File]): Seq[RowSpan] =
    files.scanLeft(RowSpan(0, 0))((before, file) => RowSpan(before.end, before.end + file.rows)).tail

  def within(spans: Seq[RowSpan], bounds: RowSpan): Seq[RowSpan] =
    spans.map(span => RowSpan(span.start.max(bounds.start), span.end.min(bounds.end))).filter(_.size > 0)

  /** Makes one of spans that touch. */
  private def joined(spans: Seq[RowSpan]): Seq[RowSpan] = spans.foldLeft(Vector.empty[RowSpan]) { (before, span) =>
    if (before.nonEmpty && before.last.end == span.start) before.init :+ RowSpan(before.last.start, span.end)
    else before :+ span
  }
}
