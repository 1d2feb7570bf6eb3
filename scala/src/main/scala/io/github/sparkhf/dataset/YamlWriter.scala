package io.github.sparkhf.dataset

import java.io.StringWriter
import java.util.Arrays

import com.fasterxml.jackson.databind.JsonNode
import org.yaml.snakeyaml.DumperOptions.FlowStyle
import org.yaml.snakeyaml.DumperOptions.ScalarStyle
import org.yaml.snakeyaml.nodes._

import io.github.sparkhf.common.Json.NodeOps

/** Block YAML laid out as `huggingface_hub` lays out cards. Text stays text under YAML 1.1 and 1.2 alike. */
private[dataset] object YamlWriter {
  def lines(value: JsonNode): Vector[String] = {
    val out = new StringWriter
    YamlReader.snakeYaml().serialize(node(value), out)
    out.toString.split('\n').toVector
  }

  private def node(value: JsonNode): Node =
    if (value.isArray) new SequenceNode(Tag.SEQ, Arrays.asList(value.items.map(node): _*), FlowStyle.BLOCK)
    else if (value.isObject) {
      val entries = value.entries.map { case (key, child) => new NodeTuple(text(key), node(child)) }
      new MappingNode(Tag.MAP, Arrays.asList(entries: _*), FlowStyle.BLOCK)
    } else if (value.isTextual) text(value.asText)
    else new ScalarNode(YamlScalars.Typed, YamlScalars.spelling(value), null, null, ScalarStyle.PLAIN)

  /** Line breaks are escaped, so that no line of a value can be taken for a comment or the front matter's end. */
  private def text(value: String): Node = {
    val hasBreak = value.exists(char => char.isControl || char == 0x2028 || char == 0x2029)
    new ScalarNode(Tag.STR, value, null, null, if (hasBreak) ScalarStyle.DOUBLE_QUOTED else ScalarStyle.PLAIN)
  }
}
