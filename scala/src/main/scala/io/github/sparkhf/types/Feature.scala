package io.github.sparkhf.types

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HuggingFaceException

/** A column's type as `datasets` describes it. */
sealed trait Feature extends Product with Serializable

/** The columns of a dataset, or the fields of a struct. */
final case class Features(fields: Seq[(String, Feature)]) extends Feature {
  private lazy val byName = fields.toMap

  def get(name: String): Option[Feature] = byName.get(name)

  def names: Seq[String] = fields.map(_._1)

  def map(change: Feature => Feature): Features = Features(fields.map { case (name, field) => name -> change(field) })
}

object Feature {

  /** An Arrow scalar type under the name `datasets` gives it: `int64`, `timestamp[us, tz=UTC]`. */
  final case class Value(dtype: String) extends Feature

  final case class ListOf(element: Feature, length: Option[Int] = None, large: Boolean = false) extends Feature

  /** An index into the names, or -1. */
  final case class ClassLabel(names: Seq[String]) extends Feature

  /** Any other feature, by its class in `datasets`: `Image`, `Audio`, `Json`, `Array2D`, `Translation`... */
  final case class Named(kind: String, parameters: ObjectNode = Json.obj()) extends Feature {

    /** Whether it is stored as `struct<bytes, path>`. */
    def isMedia: Boolean = MediaKinds(kind)
  }

  private val MediaKinds = Set("Image", "Audio", "Video", "Pdf", "Nifti", "Mesh", "BioSequence", "BioStructure")
  private val Aliases = Map("float" -> "float32", "double" -> "float64", "utf8" -> "string", "bool_" -> "bool")
  private val MaxNesting = 100
  private val MaxUnnamedClasses = 1000000

  private[types] def value(dtype: String): Value = Value(Aliases.getOrElse(dtype, dtype))

  /** Leaves out the parameters that say nothing, so that equal features compare equal. */
  private[types] def named(kind: String, parameters: JsonNode): Feature =
    if (kind == "ClassLabel") classLabel(parameters)
    else {
      val telling = parameters.entries.filterNot { case (key, value) =>
        key == "_type" || key == "id" || value.isNull || key == "decode" && value.asBoolean
      }
      Named(kind, Json.obj(telling: _*))
    }

  private def classLabel(parameters: JsonNode): ClassLabel = {
    // An unquoted `no` in YAML is a boolean, which Python then spells this way.
    def text(name: JsonNode) = if (name.isBoolean) name.asText.capitalize else name.asText
    val count = parameters.path("num_classes").asInt
    ClassLabel(parameters.field("names") match {
      case Some(names) if names.isArray => names.items.map(text)
      case Some(names) if names.isObject && (0 until names.size).forall(id => names.has(id.toString)) =>
        (0 until names.size).map(id => text(names.get(id.toString)))
      case None if count > 0 && count <= MaxUnnamedClasses => (0 until count).map(_.toString)
      case _ => malformed(parameters, "a class label needs a name for each number from 0 up")
    })
  }

  private[types] def length(list: JsonNode): Option[Int] = list.field("length").map(_.asInt).filter(_ >= 0)

  private[types] def checkNesting(depth: Int): Unit =
    if (depth > MaxNesting)
      throw new HuggingFaceException(s"The features are nested more than $MaxNesting levels deep. Flatten them.")

  private[types] def malformed(node: JsonNode, reason: String): Nothing =
    throw new HuggingFaceException(s"Cannot read the feature ${node.toString.take(200)}: $reason.")
}
