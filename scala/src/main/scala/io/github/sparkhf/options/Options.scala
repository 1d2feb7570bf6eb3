package io.github.sparkhf.options

import java.util.Locale

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.TextNode

import io.github.sparkhf.auth.Logins
import io.github.sparkhf.auth.TokenGuard
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OptionErrors
import io.github.sparkhf.hub.http.HubAccess

/**
 * Typed access to options, whose names ignore case. Accessors take a name and its aliases. Stays on the driver, and
 * prints no value, since one is the token.
 */
final class Options private (passed: Map[String, String], defaults: Map[String, JsonNode]) {

  /** These options over defaults, such as a config's in the card. */
  def withDefaults(values: Map[String, JsonNode]): Options = new Options(passed, defaults ++ Options.lowerKeys(values))

  def including(values: Map[String, String]): Options = new Options(passed ++ Options.lowerKeys(values), defaults)

  def without(name: String): Options = new Options(passed - Options.lower(name), defaults)

  /** Whether the user passed it, as opposed to a default. */
  def isPassed(name: String): Boolean = passed.contains(Options.lower(name))

  /** The value as it was typed. */
  def text(names: String*): Option[String] =
    typed(names).orElse(default(names).filterNot(_.isNull).map(v => if (v.isValueNode) v.asText else v.toString))

  /** The value as a JSON or Python literal (`None` gives a null node), or else as text. */
  def literal(names: String*): Option[JsonNode] =
    typed(names).map(value => Literal.parse(value).getOrElse(new TextNode(value))).orElse(default(names))

  /** As `literal`, with `None` for a null. */
  def value(names: String*): Option[JsonNode] = literal(names: _*).filterNot(_.isNull)

  def flag(names: String*): Option[Boolean] = parsed(names, "true or false")(_.toBoolean)

  def positiveLong(names: String*): Option[Long] =
    parsed(names, "a whole number above zero") { value =>
      val number = BigDecimal(value.replace("_", "")).toLongExact
      require(number > 0)
      number
    }

  def oneOf(name: String, choices: Seq[String]): Option[String] =
    parsed(Seq(name), s"one of ${HuggingFaceException.choices(choices)}")(v => choices.find(_.equalsIgnoreCase(v)).get)

  /** The value through a function that throws on anything but what `expected` describes. */
  def parsed[A](names: Seq[String], expected: String)(parse: String => A): Option[A] =
    text(names: _*).map(_.trim).filter(_ != "None").map { value =>
      Try(parse(value)).getOrElse(throw OptionErrors.badValue(names.head, expected, value))
    }

  /** Every name and value, in a fixed order. */
  def withoutToken: Seq[String] =
    ((passed.keySet ++ defaults.keySet) - "token").toSeq.sorted.map(name => s"$name=${text(name)}")

  def access: HubAccess = {
    text("token").foreach(TokenGuard.checkOption)
    val login = Logins.current.access(text("endpoint"), text("token"), text("max_wait"))
    login.copy(usesCache = flag("cache").getOrElse(true))
  }

  /**
   * Fails on the first passed option that is not known.
   *
   * @param refused
   *   options that users may expect, each with why it does not work and what to use
   * @param unlisted
   *   options that pass, but are not offered as choices
   */
  def refuseUnknown(
      known: Seq[String],
      job: String,
      refused: Map[String, String] = Map.empty,
      unlisted: Seq[String] = Nil
  ): Unit =
    (passed.keySet -- (known ++ unlisted).map(Options.lower) - "path").toSeq.sorted.headOption.foreach { name =>
      Options.lowerKeys(refused).get(name) match {
        case Some(reason) => throw OptionErrors.refused(name, reason)
        case None => throw OptionErrors.unknown(name, job, known)
      }
    }

  private def typed(names: Seq[String]): Option[String] = {
    val present = names.filter(isPassed)
    val values = present.map(name => passed(Options.lower(name))).distinct
    if (values.size > 1) throw OptionErrors.aliasesDisagree(present)
    values.headOption
  }

  private def default(names: Seq[String]): Option[JsonNode] =
    names.flatMap(name => defaults.get(Options.lower(name))).sortBy(_.isNull).headOption
}

object Options {

  /** PySpark passes `None` as null, which means that the option is not set. */
  def apply(values: Map[String, String]): Options = new Options(lowerKeys(values.filter(_._2 != null)), Map.empty)

  private def lower(name: String): String = name.toLowerCase(Locale.ROOT)

  private def lowerKeys[V](map: Map[String, V]): Map[String, V] = map.map { case (key, value) => lower(key) -> value }

  /** A value that the path or an option may give. */
  def agreed(name: String, inPath: Option[String], option: Option[String]): Option[String] =
    (inPath ++ option.filter(_.nonEmpty)).toSeq.distinct match {
      case Seq(first, second) => throw OptionErrors.contradictsPath(name, first, second)
      case single => single.headOption
    }
}
