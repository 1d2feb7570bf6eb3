package io.github.sparkhf.types

import java.util.Locale

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.types.Feature._

/** Features as a card holds them: a list of `{name, <type>}`. */
object FeatureYaml {
  private val ListKeys = Set("list", "large_list", "sequence")

  def read(list: JsonNode): Features = struct(list, 0)

  def write(features: Features): JsonNode = Json.array(features.fields.map { case (name, feature) =>
    Json.obj(("name" -> name) +: typeOf(feature).entries: _*)
  })

  /** A type given by its name alone: `int64`, `image`, `Image`. */
  private[types] def fromName(name: String): Feature = DType.parse(name) match {
    case _: DType.Unknown => named(className(name), Json.obj())
    case dtype => Value(dtype)
  }

  private def struct(list: JsonNode, depth: Int): Features =
    if (!list.isArray) malformed(list, "features in a card are a list")
    else
      Features(list.items.map { field =>
        field.text("name").getOrElse(malformed(field, "it has no 'name'")) -> feature(field, depth + 1)
      })

  private def feature(node: JsonNode, depth: Int): Feature = {
    checkNesting(depth)
    if (node.isArray) struct(node, depth)
    else if (node.isTextual || node.isNull) fromName(node.asText)
    else {
      val entries = node.entries.filter(entry => entry._1 != "name" && entry._1 != "length")
      val typeEntry = entries.find { case (key, _) => key == "dtype" || key == "struct" || ListKeys(key) }
      typeEntry.orElse(entries.headOption) match {
        case Some(("dtype" | "struct", inner)) => feature(inner, depth + 1)
        // The old `sequence` of fields is a struct of lists.
        case Some(("sequence", inner)) if inner.isArray => struct(inner, depth).map(ListOf(_, length(node)))
        case Some((key, inner)) if ListKeys(key) => ListOf(feature(inner, depth + 1), length(node), key == "large_list")
        case Some((key, parameters)) => named(className(key), parameters)
        case None => malformed(node, "it has no 'dtype', 'list' or 'struct'")
      }
    }
  }

  private def typeOf(feature: Feature): ObjectNode = feature match {
    case Value(dtype) => Json.obj("dtype" -> dtype.name)
    case ClassLabel(names) =>
      val byId = Json.obj(names.zipWithIndex.map { case (name, id) => id.toString -> name }: _*)
      Json.obj("dtype" -> Json.obj("class_label" -> Json.obj("names" -> byId)))
    case Named(kind, parameters) =>
      Json.obj("dtype" -> (if (parameters.size == 0) yamlName(kind) else Json.obj(yamlName(kind) -> parameters)))
    case fields: Features => Json.obj("struct" -> write(fields))
    case ListOf(element, length, large) =>
      // Before `datasets` 4, only a `sequence` has a length, but it turns a struct inside out.
      val fixed = if (large) None else length
      val key = if (large) "large_list" else if (fixed.isEmpty || element.isInstanceOf[Features]) "list" else "sequence"
      val inner = typeOf(element)
      Json.obj(key -> inner.field("dtype").orElse(inner.field("struct")).getOrElse(inner), "length" -> fixed)
  }

  private def className(yamlName: String): String = yamlName.split('_').map(_.capitalize).mkString

  private def yamlName(className: String): String =
    className.replaceAll("([a-z\\d])([A-Z])", "$1_$2").toLowerCase(Locale.ROOT)
}
