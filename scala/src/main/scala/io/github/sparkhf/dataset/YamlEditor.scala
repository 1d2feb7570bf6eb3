package io.github.sparkhf.dataset

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.BadData

/**
 * Changes top-level keys of YAML text, each line of which ends in a line break, and keeps the other lines as they are.
 */
private[dataset] final class YamlEditor(text: String, newline: String, updates: Seq[(String, Option[JsonNode])]) {
  private val data = YamlReader.read(text, Card.Readme)
  private val entries = YamlEntry.allIn(text)
  private val offsets = text.codePoints.toArray.scanLeft(0)(_ + Character.charCount(_))

  private val wanted: ObjectNode = data.deepCopy()
  updates.foreach {
    case (key, Some(value)) => wanted.set[JsonNode](key, value)
    case (key, None) => wanted.remove(key)
  }

  private val changed = updates.map(_._1).distinct.filterNot(key => same(data.get(key), wanted.get(key)))

  /**
   * The gentlest edit that reads back right. An alias may lose its anchor, and then the keys that use aliases are
   * written out in full; a mapping in braces is written anew.
   */
  def result: String = {
    def readsBack(edited: String) = BadData.orNone(YamlReader.read(edited, Card.Readme)).exists(same(_, wanted))
    val withAliases = changed ++ entries.filter(_.usesAlias).map(_.key)
    if (changed.isEmpty) text
    else
      Iterator(changed -> true, withAliases -> true, withAliases -> false)
        .map { case (keys, keepItems) => edit(keys.toSet, keepItems) }
        .find(readsBack)
        .getOrElse(wanted.entries.map(entry => written(entry._1)).mkString)
  }

  private def edit(keys: Set[String], keepItems: Boolean): String = {
    val out = new StringBuilder
    var position = 0
    for (entry <- entries if keys(entry.key)) {
      out ++= text.slice(position, lineStart(entry.start))
      val staysAList = data.path(entry.key).isArray && wanted.path(entry.key).isArray && wanted.get(entry.key).size > 0
      val kept = if (keepItems && staysAList) withOldItems(entry) else None
      out ++= kept.getOrElse(comments(text.slice(lineStart(entry.start), lineEnd(entry.end))) + written(entry.key))
      position = lineEnd(entry.end)
    }
    out ++= text.substring(position)
    changed.filterNot(data.has).foreach(out ++= written(_))
    out.result()
  }

  /** A block list in which the items that did not change, such as other configs, keep their text. */
  private def withOldItems(entry: YamlEntry): Option[String] = {
    val bounds = lineEnd(entry.start + 1) +: entry.itemEnds.map(lineEnd)
    val chunks = bounds.zip(bounds.tail).map { case (from, to) => text.slice(from, to) }
    chunks.headOption.flatMap("(?m)^( *)-".r.findFirstMatchIn(_)).map { dash =>
      val unused = mutable.LinkedHashMap(data.get(entry.key).items.map(_.toString).zip(chunks): _*)
      val items = wanted.get(entry.key).items.map(item => item -> unused.remove(item.toString))
      val texts = items.map { case (item, old) =>
        old.getOrElse(joined(YamlWriter.lines(Json.array(Seq(item))).map(dash.group(1) + _)))
      }
      val (before, after) = texts.splitAt(items.takeWhile(_._2.isDefined).size)
      text.slice(lineStart(entry.start), bounds.head) + (before ++ unused.values.map(comments) ++ after).mkString
    }
  }

  /** The comment lines of text that is replaced: they are the author's. */
  private def comments(replaced: String): String =
    joined(replaced.split("[\r\n]+").toSeq.filter(_.trim.startsWith("#")))

  private def written(key: String): String =
    if (wanted.has(key)) joined(YamlWriter.lines(Json.obj(key -> wanted.get(key)))) else ""

  private def joined(lines: Seq[String]): String = lines.map(_ + newline).mkString

  private def lineStart(codePoint: Int): Int = text.lastIndexOf('\n', offsets(codePoint) - 1) + 1

  /** The end of the last line with content before this place; a block of text takes in the blank lines after it. */
  private def lineEnd(codePoint: Int): Int =
    text.indexOf('\n', text.lastIndexWhere(!_.isWhitespace, offsets(codePoint) - 1)) + 1

  /** Jackson holds 1 as an int and 1 as a long to be different. */
  private def same(a: JsonNode, b: JsonNode): Boolean =
    if (a == null || b == null) a eq b
    else
      a.equals(
        (x: JsonNode, y: JsonNode) => if (x == y || x.isNumber && y.isNumber && x.asText == y.asText) 0 else 1,
        b
      )
}
