package io.github.sparkhf.write.plan

import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.store.WriteTag

/**
 * All that a write does to a dataset, by path. No path is in two of the parts.
 *
 * @param cards
 *   the new text of the card's files
 * @param receipt
 *   the text that shows a rerun that this write is done
 * @param editLog
 *   the text that shows a stream which files an edit has replaced
 */
final case class Change(
    title: String,
    files: Seq[(String, StoredObject)],
    deletes: Seq[String],
    cards: Seq[(String, String)],
    receipt: Option[(String, String)],
    editLog: Option[(String, String)] = None
) {
  def texts: Seq[(String, String)] = cards ++ receipt ++ editLog

  /** This change and one that was planned on its result, which leaves this one's files alone. */
  def andThen(next: Change): Change = {
    val laterCards = next.cards.toMap
    next.copy(
      files = files ++ next.files,
      deletes = deletes.diff(next.files.map(_._1)) ++ next.deletes,
      cards = cards.filterNot { case (path, _) => laterCards.contains(path) } ++ next.cards
    )
  }
}

/**
 * How repos and buckets differ for planning.
 *
 * @param isAtomic
 *   whether the card changes in the same instant as the files, so that it can state how many rows they hold
 * @param tag
 *   what to add to the names of a write's files
 */
final case class StoreRules(
    isAtomic: Boolean,
    maxPerFolder: Int,
    tag: () => Option[WriteTag] = () => None
) {
  def withAppendTag: StoreRules = copy(tag = () => tag().map(_.copy(isAppend = true)))

  def withoutAppendTag: StoreRules = copy(tag = () => tag().map(_.copy(isAppend = false)))
}
