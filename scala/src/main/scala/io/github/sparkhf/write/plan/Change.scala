package io.github.sparkhf.write.plan

import io.github.sparkhf.hub.upload.StoredObject

/**
 * All that a write does to a dataset, by path. No path is in two of the parts.
 *
 * @param cards
 *   the new text of the card's files
 * @param receipt
 *   the text that shows a rerun that this write is done
 */
final case class Change(
    title: String,
    files: Seq[(String, StoredObject)],
    deletes: Seq[String],
    cards: Seq[(String, String)],
    receipt: Option[(String, String)]
)

/**
 * How repos and buckets differ for planning.
 *
 * @param isAtomic
 *   whether the card changes in the same instant as the files, so that it can state how many rows they hold
 * @param tag
 *   what to add to the names of a write's files, given how many there are
 */
final case class StoreRules(
    isAtomic: Boolean,
    maxPerFolder: Int,
    tag: Int => Option[String] = _ => None
)
