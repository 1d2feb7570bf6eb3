package io.github.sparkhf.dataset

import scala.util.Random

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json

/** Trees full of text that a careless writer or parser would take for something else. */
object RandomTrees {
  private val Words =
    Vector("yes", "No", "null", "~", "1e3", "7M", "0123", "0x1F", "2024-01-01", "1:30", "", " ", "a") ++
      Vector(
        ": ",
        " #",
        "- ",
        "*a",
        "&a",
        "'",
        "\"",
        "\\",
        "\n",
        "\r\n",
        "\t",
        "---",
        "<<",
        "=",
        "[",
        "}",
        ",",
        "é",
        "😀"
      ) ++
      Vector(0x0, 0x7f, 0x85, 0x2028, 0xfeff).map(_.toChar.toString)

  def text(random: Random): String = Seq.fill(1 + random.nextInt(2))(Words(random.nextInt(Words.size))).mkString

  def tree(random: Random, depth: Int = 3): JsonNode = random.nextInt(if (depth == 0) 3 else 6) match {
    case 0 => Json.parse(Seq("null", "true", "-12", "0.25")(random.nextInt(4)))
    case 1 | 2 => Json.array(Seq(text(random))).get(0)
    case 3 => Json.array(Seq.fill(random.nextInt(4))(tree(random, depth - 1)))
    case _ => Json.obj(Seq.fill(random.nextInt(4))(text(random) -> tree(random, depth - 1)): _*)
  }
}
