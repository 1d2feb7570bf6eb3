package io.github.sparkhf.dataset

import java.io.StringReader
import java.math.BigInteger
import java.util.Locale

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.BooleanNode
import com.fasterxml.jackson.databind.node.DoubleNode
import com.fasterxml.jackson.databind.node.NullNode
import com.fasterxml.jackson.databind.node.ObjectNode
import com.fasterxml.jackson.databind.node.TextNode
import org.yaml.snakeyaml.Yaml
import org.yaml.snakeyaml.error.YAMLException
import org.yaml.snakeyaml.events._

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HuggingFaceException

/**
 * A top-level key and where it stands in the text, in code points.
 *
 * @param itemEnds
 *   where each item ends, if the value is a list
 */
private[dataset] final case class YamlEntry(key: String, start: Int, end: Int, itemEnds: Seq[Int], usesAlias: Boolean)

private[dataset] final case class YamlDocument(data: ObjectNode, entries: Seq[YamlEntry])

/**
 * Builds a tree from SnakeYAML's events, with the scalars of PyYAML. No tag ever constructs an object, and the limits
 * are the same on every SnakeYAML that Spark ships.
 */
private[dataset] object YamlReader {
  val MaxLength: Int = 3 * 1024 * 1024
  val MaxNesting = 200
  val MaxValues = 2000000

  def read(text: String, fileName: String): YamlDocument =
    try {
      if (text.length > MaxLength) throw new YAMLException(s"it is longer than $MaxLength characters")
      new Builder(new Yaml().parse(new ShortReads(text)).iterator).document()
    } catch {
      case error @ (_: YAMLException | _: NumberFormatException) =>
        throw new HuggingFaceException(
          s"Cannot read the YAML in $fileName: ${error.getMessage.trim.take(600)}\n" +
            "Correct it, or name the files to read with the option data_files.",
          error
        )
    }

  /** SnakeYAML 2.3, which Spark 4.0 ships, fails when a read that fills its buffer ends in the middle of an emoji. */
  private final class ShortReads(text: String) extends StringReader(text) {
    override def read(buffer: Array[Char], offset: Int, length: Int): Int =
      super.read(buffer, offset, math.max(1, length - 1))
  }

  private val Null = "|~|null|Null|NULL".r
  private val True = "yes|Yes|YES|true|True|TRUE|on|On|ON".r
  private val False = "no|No|NO|false|False|FALSE|off|Off|OFF".r
  private val Whole = "([-+]?)(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*)".r
  private val Fraction = """(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?""".r
  private val Infinite = """([-+]?)\.(?:inf|Inf|INF)""".r
  private val NotANumber = """\.(?:nan|NaN|NAN)""".r
  private val LongestNumber = 400

  /** What a scalar without quotes means. Dates stay text. */
  def plainScalar(text: String): JsonNode = text match {
    case _ if text.length > LongestNumber => new TextNode(text)
    case Null() => NullNode.getInstance
    case True() => BooleanNode.TRUE
    case False() => BooleanNode.FALSE
    case Whole(sign, written) =>
      val digits = written.replace("_", "").toLowerCase(Locale.ROOT)
      val (radix, prefix) =
        if (digits.startsWith("0b")) (2, 2)
        else if (digits.startsWith("0x")) (16, 2)
        else (if (digits.startsWith("0")) 8 else 10, 0)
      Json.parse(new BigInteger(sign + digits.drop(prefix), radix).toString)
    case Fraction() => new DoubleNode(text.replace("_", "").toDouble)
    case Infinite(sign) => new DoubleNode((sign + "Infinity").toDouble)
    case NotANumber() => new DoubleNode(Double.NaN)
    case _ => new TextNode(text)
  }

  private final class Builder(events: java.util.Iterator[Event]) {
    private val anchors = mutable.Map.empty[String, JsonNode]
    private val entries = Vector.newBuilder[YamlEntry]
    private var itemEnds = Vector.empty[Int]
    private var values, aliases, contentEnd = 0
    private var event: Event = events.next()

    def document(): YamlDocument = {
      advance()
      val root = if (event.isInstanceOf[DocumentStartEvent]) { advance(); value(0) }
      else NullNode.getInstance
      root match {
        case data: ObjectNode => YamlDocument(data, entries.result())
        case _ if root.isNull => YamlDocument(Json.obj(), Nil)
        case _ => throw new YAMLException("it must be a mapping of keys to values")
      }
    }

    private def advance(): Unit = {
      // The end of a block has no width, and stands after any comments that follow the block.
      if (event.getEndMark.getIndex > event.getStartMark.getIndex) contentEnd = event.getEndMark.getIndex
      event = events.next()
    }

    private def value(depth: Int): JsonNode = {
      val first = event
      count(depth)
      advance()
      first match {
        case alias: AliasEvent =>
          aliases += 1
          val name = alias.getAnchor
          copy(anchors.getOrElse(name, throw new YAMLException(s"the alias *$name has no anchor before it")), depth)
        case scalar: ScalarEvent =>
          val isTyped = Option(scalar.getTag).fold(scalar.isPlain)(_.matches(".*:(int|float|bool|null)"))
          anchored(scalar, if (isTyped) plainScalar(scalar.getValue) else new TextNode(scalar.getValue))
        case start: SequenceStartEvent => anchored(start, sequence(depth))
        case start: MappingStartEvent => anchored(start, mapping(depth))
        case other => throw new YAMLException(s"unexpected $other")
      }
    }

    private def sequence(depth: Int): JsonNode = {
      val result = Json.array(Nil)
      while (!event.isInstanceOf[SequenceEndEvent]) {
        result.add(value(depth + 1))
        if (depth == 1) itemEnds :+= contentEnd
      }
      advance()
      result
    }

    private def mapping(depth: Int): JsonNode = {
      val result = Json.obj()
      while (!event.isInstanceOf[MappingEndEvent]) {
        val (start, aliasesBefore) = (event.getStartMark.getIndex, aliases)
        val isMerge = event match {
          case scalar: ScalarEvent => scalar.isPlain && scalar.getValue == "<<"
          case _ => false
        }
        if (depth == 0) itemEnds = Vector.empty
        val key = value(depth + 1).asText
        val item = value(depth + 1)
        if (!isMerge) result.set[JsonNode](key, item)
        else
          for (source <- item.itemsOrSelf; (name, merged) <- source.entries)
            if (!result.has(name)) result.set[JsonNode](name, merged)
        if (depth == 0) entries += YamlEntry(key, start, contentEnd, itemEnds, aliases > aliasesBefore)
      }
      advance()
      result
    }

    private def anchored(start: NodeEvent, node: JsonNode): JsonNode = {
      Option(start.getAnchor).foreach(anchors(_) = node)
      node
    }

    /** Aliases are expanded, so that callers may change one place of the tree without changing another. */
    private def copy(node: JsonNode, depth: Int): JsonNode = {
      count(depth)
      if (node.isArray) Json.array(node.items.map(copy(_, depth + 1)))
      else if (node.isObject) Json.obj(node.entries.map { case (key, item) => key -> copy(item, depth + 1) }: _*)
      else node
    }

    private def count(depth: Int): Unit = {
      values += 1
      if (depth > MaxNesting) throw new YAMLException(s"it is nested more than $MaxNesting levels deep")
      if (values > MaxValues) throw new YAMLException(s"its aliases expand to more than $MaxValues values")
    }
  }
}
