package io.github.sparkhf.dataset

import java.math.BigInteger
import java.util.Locale

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.BooleanNode
import com.fasterxml.jackson.databind.node.DoubleNode
import com.fasterxml.jackson.databind.node.NullNode
import com.fasterxml.jackson.databind.node.TextNode
import org.yaml.snakeyaml.nodes.NodeId
import org.yaml.snakeyaml.nodes.Tag
import org.yaml.snakeyaml.resolver.Resolver

import io.github.sparkhf.common.Json

/** What scalars without quotes mean to PyYAML, which reads cards for `datasets`. SnakeYAML's own rules differ. */
private[dataset] object YamlScalars extends Resolver {

  /** Marks a scalar that may be something other than text. One that is text needs quotes under some YAML version. */
  val Typed = new Tag("!typed")

  private val MayBeTyped = "(?is)[-+.0-9~=].*|y|n|yes|no|true|false|on|off|null|".r
  private val Null = "|~|null|Null|NULL".r
  private val True = "yes|Yes|YES|true|True|TRUE|on|On|ON".r
  private val False = "no|No|NO|false|False|FALSE|off|Off|OFF".r
  private val Whole = "([-+]?)(0b[01_]*[01]_*|0x[0-9a-fA-F_]*[0-9a-fA-F]_*|0[0-7_]*|[1-9][0-9_]*)".r
  private val Fraction = """(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?""".r
  private val Infinite = """([-+]?)\.(?:inf|Inf|INF)""".r
  private val NotANumber = """\.(?:nan|NaN|NAN)""".r
  private val LongestNumber = 400

  override def resolve(kind: NodeId, text: String, isPlain: Boolean): Tag =
    if (kind != NodeId.scalar || !isPlain) super.resolve(kind, text, isPlain)
    else
      text match {
        case "<<" => Tag.MERGE
        case MayBeTyped() => Typed
        case _ => Tag.STR
      }

  /** Dates stay text. */
  def value(text: String): JsonNode = text match {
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

  /** The spelling of a number, a boolean or null. */
  def spelling(scalar: JsonNode): String =
    if (!scalar.isFloatingPointNumber) scalar.toString
    else scalar.doubleValue.toString.replace("NaN", ".nan").replace("Infinity", ".inf").replaceAll("E(\\d)", "E+$1")
}
