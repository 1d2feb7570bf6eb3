package io.github.sparkhf.dataset

import org.yaml.snakeyaml.events._

/**
 * A top-level key and where it stands in the text, in code points.
 *
 * @param itemEnds
 *   where each item ends, if the value is a list
 */
private[dataset] final case class YamlEntry(key: String, start: Int, end: Int, itemEnds: Seq[Int], usesAlias: Boolean)

private[dataset] object YamlEntry {
  def allIn(text: String): Vector[YamlEntry] = {
    val entries = Vector.newBuilder[YamlEntry]
    var entry: YamlEntry = null
    var depth = 0
    var isInValue = false
    for (event <- YamlReader.events(text)) {
      if (depth == 1 && entry == null) {
        val key = event match {
          case scalar: ScalarEvent => scalar.getValue
          case _ => ""
        }
        entry = YamlEntry(key, event.getStartMark.getIndex, event.getEndMark.getIndex, Vector.empty, usesAlias = false)
      }
      if (event.isInstanceOf[CollectionStartEvent]) depth += 1
      if (event.isInstanceOf[CollectionEndEvent]) depth -= 1
      if (entry != null) {
        // The end of a block has no width, and stands after any comments that follow the block.
        val end = event.getEndMark.getIndex
        if (end > event.getStartMark.getIndex) entry = entry.copy(end = end)
        if (event.isInstanceOf[AliasEvent]) entry = entry.copy(usesAlias = true)
        if (depth == 2 && !event.isInstanceOf[CollectionStartEvent])
          entry = entry.copy(itemEnds = entry.itemEnds :+ entry.end)
        if (depth == 1) {
          if (isInValue) {
            entries += entry
            entry = null
          }
          isInValue = !isInValue
        }
      }
    }
    entries.result()
  }
}
