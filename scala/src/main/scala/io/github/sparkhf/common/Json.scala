package io.github.sparkhf.common

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.ObjectMapper
import com.fasterxml.jackson.databind.node.ArrayNode
import com.fasterxml.jackson.databind.node.NullNode
import com.fasterxml.jackson.databind.node.ObjectNode

/** Jackson's tree is the one model for API bodies, cards, features and option values. */
object Json {
  val mapper: ObjectMapper = new ObjectMapper()

  def parse(text: String): JsonNode = mapper.readTree(text)

  /** An object with these fields in this order. A field whose value is `None` is left out. */
  def obj(fields: (String, Any)*): ObjectNode = {
    val result = mapper.createObjectNode()
    for ((name, value) <- fields if value != None) result.set[JsonNode](name, node(value))
    result
  }

  def array(items: Iterable[Any]): ArrayNode = {
    val result = mapper.createArrayNode()
    items.foreach(item => result.add(node(item)))
    result
  }

  private def node(value: Any): JsonNode = value match {
    case null => NullNode.getInstance
    case ready: JsonNode => ready
    case Some(inner) => node(inner)
    case items: Seq[_] => array(items)
    case scalar => mapper.valueToTree[JsonNode](scalar)
  }

  implicit final class NodeOps(private val node: JsonNode) extends AnyVal {

    /** The field, unless it is absent or null. */
    def field(name: String): Option[JsonNode] = Option(node.get(name)).filterNot(_.isNull)

    def text(name: String): Option[String] = field(name).map(_.asText)

    def items: Vector[JsonNode] = Collections.fromJava(node.elements)

    /** For a key that takes a list or one item. */
    def itemsOrSelf: Vector[JsonNode] = if (node.isArray) items else Vector(node)

    def entries: Vector[(String, JsonNode)] = Collections.fromJava(node.fieldNames).map(name => name -> node.get(name))
  }
}
