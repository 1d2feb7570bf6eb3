package io.github.sparkhf.dataset

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps

/** Block YAML laid out as `huggingface_hub` lays out cards. Text stays text under YAML 1.1 and 1.2 alike. */
private[dataset] object YamlWriter {
  private val Plain = """[A-Za-z_](?:[\w./*\[\]=, ()-]*[\w./*\])])?""".r.pattern
  private val LongestSimpleKey = 1000

  def entry(key: String, value: JsonNode): Vector[String] = {
    val name = text(key)
    val head = if (name.length > LongestSimpleKey) Vector(s"? $name", ":") else Vector(s"$name:")
    if (value.size == 0) head.init :+ s"${head.last} ${scalar(value)}"
    else if (value.isArray) head ++ lines(value)
    else head ++ lines(value).map("  " + _)
  }

  def item(value: JsonNode): Vector[String] = {
    val body = lines(value)
    ("- " + body.head) +: body.tail.map("  " + _)
  }

  private def lines(value: JsonNode): Vector[String] =
    if (value.size == 0) Vector(scalar(value))
    else if (value.isArray) value.items.flatMap(item)
    else value.entries.flatMap { case (key, child) => entry(key, child) }

  private def scalar(value: JsonNode): String =
    if (value.isTextual) text(value.asText)
    else if (!value.isFloatingPointNumber) value.toString
    else
      value.doubleValue.toString
        .replace("NaN", ".nan")
        .replace("Infinity", ".inf")
        .replaceAll("E(\\d)", "E+$1")

  private def text(value: String): String =
    if (Plain.matcher(value).matches && !value.matches("[yYnN]") && YamlReader.plainScalar(value).isTextual) value
    else if (value.codePoints.allMatch(isPrintable(_))) "'" + value.replace("'", "''") + "'"
    else value.codePoints.toArray.map(escaped).mkString("\"", "", "\"")

  private def isPrintable(code: Int): Boolean =
    (code >= 0x20 && code < 0x7f) || (code > 0xa0 && code < 0xd800 && code != 0x2028 && code != 0x2029)

  private def escaped(code: Int): String =
    if (code == '"' || code == '\\') "\\" + code.toChar
    else if (code == '\n') "\\n"
    else if (isPrintable(code)) code.toChar.toString
    else "\\" + (if (code > 0xffff) f"U$code%08X" else f"u$code%04X")
}
