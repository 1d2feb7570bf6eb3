package io.github.sparkhf.types

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.ValueErrors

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

  final case class Value(dtype: DType) extends Feature

  object Value {
    def apply(name: String): Value = Value(DType.parse(name))
  }

  final case class ListOf(element: Feature, length: Option[Int] = None, large: Boolean = false) extends Feature

  /** An index into the names, or -1. */
  final case class ClassLabel(names: Seq[String]) extends Feature

  /** Any other feature, by its class in `datasets`: `Image`, `Audio`, `Json`, `Array2D`, `Translation`... */
  final case class Named(kind: String, parameters: ObjectNode = Json.obj()) extends Feature {

    /** Whether it is stored as `struct<bytes, path>`. */
    def isMedia: Boolean = MediaKinds(kind)

    def isJson: Boolean = kind == "Json"

    def isTranslation: Boolean = kind == "Translation" || kind == "TranslationVariableLanguages"
  }

  /** Matches `Array2D` to `Array5D`: the size of each dimension, unless it may vary, and the element. */
  object Tensor {
    def unapply(feature: Feature): Option[(Seq[Option[Int]], Value)] = feature match {
      case Named(kind, parameters) if TensorKinds.contains(kind) =>
        val sizes = (0 until TensorKinds(kind)).map(parameters.path("shape").path(_))
        Some((sizes.map(size => if (size.isNumber) Some(size.asInt) else None), Value(parameters.path("dtype").asText)))
      case _ => None
    }
  }

  private val MediaKinds = Set("Image", "Audio", "Video", "Pdf", "Nifti", "Mesh", "BioSequence", "BioStructure")
  private val TensorKinds = (2 to 5).map(dimensions => s"Array${dimensions}D" -> dimensions).toMap
  private val MaxNesting = 100
  private val MaxUnnamedClasses = 1000000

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
    if (depth > MaxNesting) throw ValueErrors.featuresTooDeep(MaxNesting)

  private[types] def malformed(node: JsonNode, reason: String): Nothing =
    throw ValueErrors.malformedFeature(node.toString, reason)
}
