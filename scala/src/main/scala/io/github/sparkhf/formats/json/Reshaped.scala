package io.github.sparkhf.formats.json

import scala.collection.mutable

import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.core.JsonToken._
import com.fasterxml.jackson.databind.node.TextNode

/** Makes a JSON object of each row of a table that is laid out in another way that pandas reads. */
private object Reshaped {

  /** What a row takes in memory beyond its text. */
  private val RowOverheadBytes = 192

  /** Each row is a list of its values, and the columns are numbered. The parser is on the first row. */
  def fromLists(parser: JsonParser): Iterator[String] = new Iterator[String] {
    override def hasNext: Boolean = !parser.hasToken(END_ARRAY)

    override def next(): String = {
      val row = if (parser.hasToken(START_ARRAY)) numbered() else Tokens.text(parser)
      parser.nextToken()
      row
    }

    private def numbered(): String = {
      val (row, memory) = (new StringBuilder, new RowMemory)
      forEachValue(parser) { (column, value) =>
        memory.take(append(row, column, value))
      }
      s"{$row}"
    }
  }

  /**
   * Each column is a list of its values, or an object of them by row. The parser is on the object of columns.
   *
   * @param refuse
   *   given a key that holds neither
   */
  def fromColumns(parser: JsonParser, refuse: String => Nothing): Iterator[String] = {
    val rows = mutable.LinkedHashMap.empty[String, StringBuilder]
    val memory = new RowMemory
    while (parser.nextToken() == FIELD_NAME) {
      val column = parser.currentName
      if (!parser.nextToken().isStructStart) refuse(column)
      forEachValue(parser) { (key, value) =>
        if (!rows.contains(key)) memory.take(RowOverheadBytes + 2L * key.length)
        memory.take(append(rows.getOrElseUpdate(key, new StringBuilder), column, value))
      }
    }
    rows.valuesIterator.map(row => s"{$row}")
  }

  /** Of a list or an object, each with its index or key. */
  private def forEachValue(parser: JsonParser)(use: (String, String) => Unit): Unit = {
    var index = 0
    while (!parser.nextToken().isStructEnd) {
      val key = if (parser.hasToken(FIELD_NAME)) parser.currentName else index.toString
      if (parser.hasToken(FIELD_NAME)) parser.nextToken()
      use(key, Tokens.text(parser))
      index += 1
    }
  }

  /** Gives the bytes that this may take in memory. */
  private def append(row: StringBuilder, column: String, value: String): Long = {
    val entry = s"${if (row.isEmpty) "" else ","}${new TextNode(column)}:$value"
    row.append(entry)
    3L * entry.length
  }
}
