package io.github.sparkhf.types

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.types.Feature._

/** Features as `dataset_infos.json` and the schemas of Parquet and Arrow files hold them. */
object FeatureJson {

  /** The key in a file's schema metadata, and in a Spark column's. */
  val MetadataKey = "huggingface"

  def read(node: JsonNode): Feature = read(node, 0)

  /** An object of columns. */
  def readAll(node: JsonNode): Features =
    if (node.isObject) struct(node, 0) else malformed(node, "features are an object with a key for each column")

  /** The features under a file's `huggingface` key. They only add to the file's own schema, so damage is ignored. */
  def fromFileMetadata(text: String): Option[Features] =
    Try(readAll(Json.parse(text).path("info").path("features"))).toOption

  def toFileMetadata(features: Features): String = Json.obj("info" -> Json.obj("features" -> write(features))).toString

  /** `List` is unknown before `datasets` 4, and `Sequence` turns a struct inside out; this form suits all versions. */
  def write(feature: Feature): JsonNode = feature match {
    case Value(dtype) => Json.obj("dtype" -> dtype.name, "_type" -> "Value")
    case ClassLabel(names) => Json.obj("names" -> names, "_type" -> "ClassLabel")
    case Named(kind, parameters) => Json.obj(parameters.entries :+ ("_type" -> kind): _*)
    case Features(fields) => Json.obj(fields.map { case (name, field) => name -> write(field) }: _*)
    case ListOf(element, _, true) => Json.obj("feature" -> write(element), "_type" -> "LargeList")
    case ListOf(element: Features, None, _) => Json.array(Seq(write(element)))
    case ListOf(element: Features, length, _) =>
      Json.obj("feature" -> write(element), "length" -> length, "_type" -> "List")
    case ListOf(element, length, _) => Json.obj("feature" -> write(element), "length" -> length, "_type" -> "Sequence")
  }

  private def read(node: JsonNode, depth: Int): Feature = {
    checkNesting(depth)
    def element = read(node.field("feature").getOrElse(malformed(node, "a list needs a 'feature'")), depth + 1)
    if (node.isArray && node.size == 1) ListOf(read(node.get(0), depth + 1))
    else if (node.isTextual) FeatureYaml.fromName(node.asText)
    else if (!node.isObject) malformed(node, "a feature is an object, or a list of one feature")
    else if (!node.path("_type").isTextual) struct(node, depth)
    else
      node.get("_type").asText match {
        case "Value" => Value(node.text("dtype").getOrElse(malformed(node, "a Value needs a 'dtype'")))
        case "List" => ListOf(element, length(node))
        case "LargeList" => ListOf(element, large = true)
        case "Sequence" =>
          element match {
            case fields: Features => fields.map(ListOf(_, length(node)))
            case other => ListOf(other, length(node))
          }
        case kind => named(kind, node)
      }
  }

  private def struct(node: JsonNode, depth: Int): Features =
    Features(node.entries.map { case (name, field) => name -> read(field, depth + 1) })
}
