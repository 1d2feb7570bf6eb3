package io.github.sparkhf.dataset

import java.io.Reader
import java.io.StringReader

import scala.util.matching.Regex

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode
import com.fasterxml.jackson.databind.node.TextNode
import org.yaml.snakeyaml.DumperOptions
import org.yaml.snakeyaml.DumperOptions.ScalarStyle
import org.yaml.snakeyaml.LoaderOptions
import org.yaml.snakeyaml.Yaml
import org.yaml.snakeyaml.constructor.SafeConstructor
import org.yaml.snakeyaml.error.YAMLException
import org.yaml.snakeyaml.events.Event
import org.yaml.snakeyaml.nodes._
import org.yaml.snakeyaml.representer.Representer

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.errors.CardErrors

/**
 * Reads YAML into Jackson's tree by way of SnakeYAML's nodes, so no tag ever constructs an object. The limits are the
 * same on every SnakeYAML that Spark ships.
 */
private[dataset] object YamlReader {
  val MaxLength: Int = 3 * 1024 * 1024
  val MaxNesting = 200
  val MaxValues = 2000000

  private val TooDeep = s"it is nested more than $MaxNesting levels deep"
  private val TypedTags = Set(YamlScalars.Typed, Tag.INT, Tag.FLOAT, Tag.BOOL, Tag.NULL)

  // SnakeYAML lacks the escape `\/`, so its backslash passes through the parser as a character that text never holds.
  private val Escape = """(?s)\\.""".r
  private val HiddenSlash = 0xfdd0.toChar.toString + "/"

  def read(text: String, fileName: String): ObjectNode =
    try {
      if (text.length > MaxLength) throw new YAMLException(s"it is longer than $MaxLength characters")
      Option(snakeYaml().compose(input(text))).map(new Converter().tree(_, 0)) match {
        case Some(data: ObjectNode) => data
        case Some(other) if !other.isNull => throw new YAMLException("it must be a mapping of keys to values")
        case _ => Json.obj()
      }
    } catch {
      // SnakeYAML lets some bad escapes fail as bad numbers.
      case error @ (_: YAMLException | _: IllegalArgumentException) =>
        val problem = String.valueOf(error.getMessage)
        throw CardErrors.badYaml(fileName, if (problem.startsWith("Nesting Depth")) TooDeep else problem)
      case _: StackOverflowError => throw CardErrors.badYaml(fileName, TooDeep)
    }

  /** The events of text that can be read. Unlike nodes, they tell where an alias stands. */
  def events(text: String): Vector[Event] = Collections.fromJava(snakeYaml().parse(input(text)).iterator)

  def snakeYaml(): Yaml = {
    val loading = new LoaderOptions
    // The SnakeYAML of Spark 3.3.0 has neither this limit nor its setter.
    for (setter <- classOf[LoaderOptions].getMethods if setter.getName == "setNestingDepthLimit")
      setter.invoke(loading, Int.box(MaxNesting + 1))
    loading.setMaxAliasesForCollections(MaxValues)
    val dumping = new DumperOptions
    dumping.setSplitLines(false)
    new Yaml(new SafeConstructor(loading), new Representer(dumping), dumping, loading, YamlScalars)
  }

  private def input(text: String): Reader = {
    val prepared = Escape.replaceAllIn(
      LosslessText.readable(text),
      escape => if (escape.matched == "\\/") HiddenSlash else Regex.quoteReplacement(escape.matched)
    )
    // SnakeYAML 2.3, which Spark 4.0 ships, fails when a read that fills its buffer ends in the middle of an emoji.
    new StringReader(prepared) {
      override def read(buffer: Array[Char], offset: Int, length: Int): Int =
        super.read(buffer, offset, math.max(1, length - 1))
    }
  }

  /** Expands aliases, so that callers may change one place of the tree without changing another. */
  private final class Converter {
    private var values = 0

    def tree(node: Node, depth: Int): JsonNode = {
      values += 1
      if (depth > MaxNesting) throw new YAMLException(TooDeep)
      if (values > MaxValues) throw new YAMLException(s"its aliases expand to more than $MaxValues values")
      node match {
        case list: SequenceNode => Json.array(Collections.fromJava(list.getValue.iterator).map(tree(_, depth + 1)))
        case map: MappingNode => mapping(map, depth)
        case scalar: ScalarNode if TypedTags(scalar.getTag) => YamlScalars.value(text(scalar))
        case scalar: ScalarNode => new TextNode(text(scalar))
        case other => throw new YAMLException(s"unexpected $other")
      }
    }

    private def text(scalar: ScalarNode): String =
      scalar.getValue.replace(HiddenSlash, if (scalar.getScalarStyle == ScalarStyle.DOUBLE_QUOTED) "/" else "\\/")

    private def mapping(map: MappingNode, depth: Int): JsonNode = {
      val result = Json.obj()
      map.getValue.forEach { entry =>
        val value = tree(entry.getValueNode, depth + 1)
        if (entry.getKeyNode.getTag != Tag.MERGE) result.replace(tree(entry.getKeyNode, depth + 1).asText, value)
        else
          for (source <- value.itemsOrSelf; (key, merged) <- source.entries if !result.has(key))
            result.replace(key, merged)
      }
      result
    }
  }
}
